"""Switch off one of the rules, to show what it is for."""

from math import inf

import pytest

from mvsum.tasks import rules

OFF = {
    "IN_PLACE": 0,
    "HOLD_SECONDS": 0,
    "FIXED_SHARE": 0,
    "BLIND_SECONDS": 0,
    "TRIGGERED_SECONDS": 0,
    "BACKGROUND_SECONDS": 0,
    "LIGHT_STEP": inf,
    "GHOST": 1,
    "SWAY_PIXELS": 0,
    "SHADOW_SHARE": 0,
    "VALLEY": 0,
    "STACK_GAP": 0,
    "SAME_LOOKS": 1e3,
    "OTHER_LOOKS": inf,
    "JOIN_NATS": -inf,
    "SURE_JOIN_NATS": 0,
    "EDGE_NATS": 0,
    "UNSEEN_SECONDS": 0,
    "REST_SECONDS": 0,
    "GROUP_PART": 1,
    "BRIEFEST_SECONDS": 0,
    "TRAVEL": 0,
    "APPROACH": 0,
    "CLUTTER_TRAVEL": 0,
    "UNREST_TRAVEL": 0,
    "CROWD": inf,
    "SHARP_OUTLINE": 0,
    "SHOWS_THROUGH": 1,
    "FAINTEST": 1e-3,
    "THINNEST_PIXELS": 0,
    "FLATTEST": inf,
    "OWN_SHARE": 0,
    "IN_FILE_SLIP": inf,
    "ACROSS_LOOKS": 1e3,
    "GROUND_BODIES": 0,
    "RELATED_NATS": -inf,
    "TIMING_ODDS": 1e6,
    "SAME_SUBJECT": 0,
    "COMPANION_BODIES": inf,
}


def on_and_off(name, scene):
    """What `scene()` gives with that rule, and without it."""
    with_rule = scene()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rules, name, OFF[name])
        return with_rule, scene()
