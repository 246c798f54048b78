// The viewer: one event with all its views, as a picture or in the video.

const viewer = $("viewer");
let opener = null;
let hasBeenClicked = false;

/** Opens the picture from one view or, by default, plays the event where the video has it. */
function openViewer(keyframe, still = null) {
  const face = faceOf(keyframe) ?? keyframe;
  if (!still && face === keyframe && stretchesOf([keyframe]).length) play(keyframe);
  else update({ open: keyframe, still: still ?? face, enlarged: false, playsAll: false, playback: "stopped" });
}

function closeViewer() {
  update({ open: null, still: null, playback: "stopped", leftAt: null });
}

function stepViewer(step) {
  if (selected.length) openViewer(selected.at((selected.indexOf(state.open) + step) % selected.length));
}

/** The view whose picture is on the stage. A video that has ended gives way to its event's picture. */
const staged = () => state.still ?? (state.playback === "ended" ? state.open : null);

function drawDialog(before) {
  if (state.open && !viewer.open) {
    [opener, hasBeenClicked] = [document.activeElement, false];
    viewer.showModal();
  } else if (!state.open && before?.open) {
    viewer.close();
    if (document.fullscreenElement) document.exitFullscreen();
    const card = (opener === document.body || $("cards").contains(opener)) && cardOf(before.open);
    if (!card) return;
    card.focus({ preventScroll: true });
    const { top, bottom } = card.getBoundingClientRect();
    if (bottom < $("controls").offsetHeight || top > innerHeight) card.scrollIntoView({ block: "center" });
  }
}

function drawStrip() {
  const keyframe = state.open;
  if (!keyframe) return;
  const choice = (view, onclick, ...parts) => element("button", { className: "other", ariaPressed: view === state.still, onclick }, ...parts);
  const buttons = viewsOf(keyframe).map((view) => choice(view, () => openViewer(keyframe, view), picture(view), cameraName(cameraOf(view))));
  if (stretchesOf([keyframe]).length) {
    const face = element("span", { className: "picture" }, element("span", { className: "triangle" }));
    buttons.unshift(choice(null, () => play(keyframe), face, "Video"));
  }
  const focused = [...$("strip").children].indexOf(document.activeElement);
  $("strip").replaceChildren(...buttons);
  if (focused >= 0) (buttons[focused] ?? buttons[0]).focus();
  $("like").hidden = !hasLookalikes || !lookOf(keyframe).length;
}

function drawStage() {
  if (!state.open) return;
  const view = staged();
  if ($("still").view !== view) $("still").replaceChildren(view ? picture(view, view.image) : "");
  Object.assign($("still"), { view, hidden: !view });
  $("still").classList.toggle("enlarged", Boolean(view) && state.enlarged);
  Object.assign($("enlarge"), { hidden: !view, ariaPressed: state.enlarged });
  $("save-picture").href = (view ?? state.open).image;
  if (!skim) return;
  video.hidden = Boolean(view);
  $("player").hidden = Boolean(state.still);
}

/** What is known of the picture, of the paused frame or, while the video plays, of its event. */
function drawFacts() {
  if (!state.open) return;
  const isPaused = state.playback === "paused";
  const event = state.still ?? state.open;
  const view = isPaused ? frameAt(state.skimTime) : event;
  const camera = cameraOf(view);
  const time = (seconds) => (camera.hasWallClock ? wall : stopwatch)(seconds);
  const seen = [event.start, event.end].map((seconds) => timeText(seconds + camera.shift, camera.hasWallClock));
  const ofEvent = {
    [isPaused ? "Paused at" : "Time"]: time(sharedTime(view)),
    "Camera’s clock": Math.abs(camera.correction) >= 0.5 && time(sharedTime(view) - camera.correction),
    "In view": state.open.is_event && `${seen.join(" to ")} (${duration(event.end - event.start)})`,
    Source: `${view.file} at ${stopwatch(view.file_time)}`,
    Picture: view.degraded && "A small copy, as the recording could not be read",
    Video: video?.error && `${skim.video} is missing, or cannot be played`,
  };
  const facts = isCrowded() ? { "At once": "These subjects came at different times. Click one to open its event." } : ofEvent;
  viewer.classList.toggle("crowded", isCrowded());
  const rows = Object.entries(facts).filter(([, value]) => value);
  const kin = selected.filter((keyframe) => keyframe.is_event === state.open.is_event);
  const place = kin.includes(state.open) ? ` ${figure(kin.indexOf(state.open) + 1)} of ${figure(kin.length)}` : "";
  const title = isCrowded() ? "Synopsis" : `${state.open.is_event ? "Event" : "Picture"}${place}`;
  // Text that stays the same is left alone, so that it can be selected and copied.
  const key = `${title} ${camera.name} ${rows}`;
  if ($("facts").key === key) return;
  $("facts").key = key;
  $("facts").replaceChildren(...rows.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
  $("viewer-title").replaceChildren(element("span", { className: "quiet" }, title), cameraName(camera, camera.name), element("time", {}, !isCrowded() && clock(view)));
}

/** Switches between fitting the stage and full size, around a point given as fractions of the picture. */
function enlarge(x = 0.5, y = 0.5) {
  update({ enlarged: !state.enlarged });
  const area = $("still").firstChild;
  area.scrollTo(x * area.scrollWidth - area.clientWidth / 2, y * area.scrollHeight - area.clientHeight / 2);
}

watch(["open"], drawDialog);
watch(["open", "still"], drawStrip);
watch(["open", "still", "playback", "enlarged"], drawStage);
watch(["open", "still", "playback", "playsAll"], drawFacts);
watch(["skimTime"], () => state.playback === "paused" && drawFacts());

$("previous").onclick = () => stepViewer(-1);
$("next").onclick = () => stepViewer(1);
$("close").onclick = viewer.oncancel = closeViewer;
$("like").onclick = () => showLike(state.open);
$("enlarge").onclick = () => enlarge();
$("still").onclick = (event) => {
  const { left, top, width, height } = $("still").querySelector(".frame").getBoundingClientRect();
  enlarge((event.clientX - left) / width, (event.clientY - top) / height);
};
$("full-screen").hidden = !document.fullscreenEnabled;
$("full-screen").onclick = () => $("screen").requestFullscreen();

// The second half of a double click on a card lands on the viewer that the first half opened.
viewer.addEventListener(
  "click",
  (event) => {
    hasBeenClicked ||= event.detail < 2;
    if (hasBeenClicked) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  { capture: true },
);
// A drag that selects text may end on the backdrop.
viewer.onpointerdown = (event) => void (viewer.pressed = event.target);
viewer.onclick = (event) => void (event.target === viewer && viewer.pressed === viewer && closeViewer());
viewer.onkeydown = (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("select")) return;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && !event.target.matches("input") && !state.enlarged) stepViewer(step);
  if (event.key !== " " || state.still) return;
  event.preventDefault();
  if (!event.repeat) togglePlayback();
};
