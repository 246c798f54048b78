"""The thresholds that decide what is a subject, who is who, and what kind of camera saw it.

Sizes are in pixels of a close frame, about 480x270, or in bodies: the subject's own size. Seconds shrink with
`decode.shortest_event_seconds` where that is under one. Code reads each as `rules.NAME`, so that a test
can switch it off and show what it is for.
"""

# The kind of camera

IN_PLACE = 0.3
"""Two samples show one view if this share of its textured tiles stayed put. A subject may hide the rest."""
HOLD_SECONDS = 8.0
"""A camera holds a view if it stays on it this long. Most shots of edited video are shorter."""
FIXED_SHARE = 0.6
"""A recording is a fixed or patrolling camera's if it holds its views for this share of the time."""
BLIND_SECONDS = 15.0
"""A picture that is blank or frozen for this long is reported. A passer-by hides a lens for less."""
TRIGGERED_SECONDS = 90.0
"""A shorter recording among others was probably started by what it shows, so all of it is examined."""

# Detections

BACKGROUND_SECONDS = 30.0
"""The background is learned from this long on either side. What stays for longer becomes part of it."""
LIGHT_STEP = 0.45
"""Frames whose log brightness differs by more share no background: each lamp lights a room its own way."""
GHOST = 0.12
"""A difference whose outline is this much more in the background than in the frame is someone who left."""
SWAY_PIXELS = 2
"""Foliage moves about this far, so what stands that near a pixel in the background is nothing new."""
SHADOW_SHARE = 0.55
"""Pixels that could be shade are shade if they differ by less than this share of what their blob does."""
VALLEY = 0.72
"""A blob is upright figures side by side where its height falls to this share of theirs."""
STACK_GAP = 0.25
"""Blobs above one another are one body across this share of their height, where a coat matches the wall."""

# Tracks

SAME_LOOKS = 0.2
"""σ of the Hellinger distance between two sights of one subject in one view."""
OTHER_LOOKS = 0.68
"""A track whose looks change by this distance, at once and for good, has passed to someone else."""
JOIN_NATS = 6.5
"""How far, as a log proximity, a fragment may be from another that it continues."""
SURE_JOIN_NATS = 3.0
"""And how much further if both are subjects, since those do not vanish in mid-picture."""
EDGE_NATS = 2.5
"""Less is allowed after leaving the picture, where the next to enter may be anyone."""
UNSEEN_SECONDS = 20.0
"""A subject may be hidden this long."""
REST_SECONDS = 900.0
"""One who comes to rest may stay this long. After that, arriving and leaving are two events."""
GROUP_PART = 0.2
"""A blob that two others ran into or came out of, each with this share of its area, is no new subject."""
BRIEFEST_SECONDS = 0.75
"""A subject is followed without a break for this long. Insects and raindrops are gone sooner."""
TRAVEL = 0.35
"""A subject moves this many bodies, and a small one twice that. Webs, doors and patches of sun go nowhere."""
APPROACH = 3.0
"""One who grows by a factor of e has come this many bodies nearer."""
CLUTTER_TRAVEL = 0.25
"""More is asked, by this times the square of how many others of its size go nowhere: some raindrops slide."""
UNREST_TRAVEL = 30.0
"""And by this times the square of how often its place is astir: waves run, and balloons sway."""
CROWD = 2
"""Among this many subjects at once, less is asked of a figure of their shape and size."""
SHARP_OUTLINE = 0.17
"""A subject differs at its outline by this share of what it does inside. Light and shade fade out."""
SHOWS_THROUGH = 0.5
"""The background's texture does not correlate this well with a subject's, as it does under light."""
FAINTEST = 1.5
"""A subject differs by this many thresholds, and more if it is full of holes, as a web is."""
THINNEST_PIXELS = 6.0
"""Threads, tape and specks are thinner."""
FLATTEST = 3.5
"""What is this much wider than high is a shadow on the ground, unless it is large."""
OWN_SHARE = 0.5
"""A subject is apart from all others for this share of its time. Less, and it is a limb or a group."""
IN_FILE_SLIP = 0.35
"""People in file make one blob through which the picture flows. Each of them moves it by this much."""

# Subjects and events

ACROSS_LOOKS = 0.18
"""σ of the Hellinger distance between one subject's looks in two cameras, beyond what an angle makes."""
GROUND_BODIES = 0.25
"""Where two cameras see one ground, a subject's feet in one land this near to its feet in the other."""
RELATED_NATS = 4.0
"""The evidence, beyond what other lags give by chance, that two cameras see the same subjects."""
TIMING_ODDS = 2.0
"""The most that being seen at once says for two tracks being one subject."""
SAME_SUBJECT = 0.4
"""Two cameras' tracks are one subject if SLH pairs them off at least this strongly."""
COMPANION_BODIES = 1.1
"""Companions come and go together, and stay this near each other."""
