// The timeline: a lane for each camera, on the clock that the cameras share.

const timeline = $("timeline");
const AXIS_HEIGHT = 22;
const EDGE = 8;
const LANE_HEIGHT = cameras.length <= 6 ? 38 : cameras.length <= 12 ? 28 : 20;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const NARROWEST_SECONDS = 5;
const peakActivity = Math.max(24, ...cameras.map((camera) => Math.max(...camera.activity)));
let timelineMarks = [[], []]; // events, then other pictures
let drag = null;

const laneTop = (camera) => AXIS_HEIGHT + camera.lane * LANE_HEIGHT;
const timelineMarkAt = (event) => markAt(timelineMarks[0], event) ?? markAt(timelineMarks[1], event);
const timeAt = (x) => state.span[0] + ((x - EDGE) / (timeline.clientWidth - 2 * EDGE)) * (state.span[1] - state.span[0]);

/** Round times within the span, and their labels. On a wall clock, round in the local time. */
function ticks(most) {
  const [from, to] = state.span;
  const least = (to - from) / most;
  const step = TICK_SECONDS.find((seconds) => seconds >= least) ?? Math.ceil(least / DAY_SECONDS) * DAY_SECONDS;
  const label = (time) => {
    if (!onWallClock) return stopwatch(time);
    const [day, hour] = wall(time).split(" ");
    return hour === "00:00:00" || step >= DAY_SECONDS ? day : hour.slice(0, step < 60 ? 8 : 5);
  };
  const phase = onWallClock ? localSeconds(from) - Math.floor(wallZero + from + 5e-4) + wallZero : 0;
  const found = [];
  for (let time = Math.ceil((from + phase) / step) * step - phase; time <= to; time += step) found.push([time, label(time)]);
  return found;
}

function hatching(pen, colour) {
  const tile = element("canvas", { width: 6, height: 6 }).getContext("2d");
  tile.fillStyle = colour;
  for (let pixel = 0; pixel < 6; pixel++) tile.fillRect(pixel, 5 - pixel, 1, 1);
  return pen.createPattern(tile.canvas, "repeat");
}

function drawLane({ pen, width, well, quiet, line, paper, warning, colour }, camera, xOf, gaps) {
  const [top, height] = [laneTop(camera) + 2, LANE_HEIGHT - 4];
  pen.fillStyle = gaps;
  pen.fillRect(EDGE, top, width - 2 * EDGE, height);
  pen.fillStyle = well;
  for (const [start, end] of camera.covered) pen.fillRect(xOf(start), top, Math.max(xOf(end) - xOf(start), 1), height);

  if (!camera.seconds) {
    pen.fillStyle = paper;
    pen.fillRect(EDGE, top, pen.measureText("No footage").width + 12, height);
    pen.fillStyle = warning;
    pen.fillText("No footage", EDGE + 2, top + height / 2 + 4);
  }
  if (!eventCount) return; // whatever moved was not worth a look

  const binSeconds = (data.span[1] - data.span[0]) / camera.activity.length;
  pen.beginPath();
  camera.activity.forEach((level, bin) => {
    if (!level) return;
    const [left, right] = [bin, bin + 1].map((edge) => xOf(data.span[0] + edge * binSeconds));
    if (right > 0 && left < width) pen.rect(left, top + height, Math.max(right - left, 1), (-height * level) / peakActivity);
  });
  pen.fillStyle = colour(camera, 0.4);
  pen.fill();
  const shots = new Set(camera.shots.map((time) => Math.round(xOf(time))).filter((x) => x >= 0 && x < width));
  pen.fillStyle = shots.size > width / 8 ? line : quiet;
  for (const x of shots) pen.fillRect(x, top, 1, height / 4);
}

function drawLanes(tools, xOf) {
  const { pen, width, height, quiet, line } = tools;
  pen.save();
  pen.rect(EDGE, 0, width - 2 * EDGE, height);
  pen.clip();
  const gaps = hatching(pen, quiet);
  for (const camera of cameras) drawLane(tools, camera, xOf, gaps);
  pen.restore();
  for (const [time, label] of ticks(width / 80)) {
    pen.fillStyle = line;
    pen.fillRect(Math.round(xOf(time)), 4, 1, AXIS_HEIGHT - 4);
    pen.fillStyle = quiet;
    if (xOf(time) + 5 + pen.measureText(label).width < width) pen.fillText(label, xOf(time) + 5, 14);
  }
}

function drawTimeline() {
  const tools = prepare(timeline);
  const { pen, width, height, ink, quiet, paper, colour } = tools;
  const [from, to] = state.span;
  const xOf = (time) => EDGE + ((time - from) / (to - from)) * (width - 2 * EDGE);
  const placeOf = (view) => ({ x: xOf(sharedTime(view)), y: laneTop(cameraOf(view)) + LANE_HEIGHT / 2 });

  backdrop(tools, state.span, () => drawLanes(tools, xOf));

  const listed = selected.filter((keyframe) => keyframe.is_event);
  const crowding = listed.length / cameras.length / width;
  const radius = crowding > 0.08 ? 2.5 : crowding > 0.025 ? 4 : 5.5;
  const others = listed.flatMap((keyframe) => keyframe.other_views.map((view) => ({ ...placeOf(view), keyframe, view })));
  const picks = listed.map((keyframe) => ({ ...placeOf(keyframe), keyframe, view: keyframe }));
  const rest = selected.slice(listed.length).map((keyframe) => ({ ...placeOf(keyframe), keyframe, view: keyframe }));
  for (const { x, y } of rest) dot(pen, x, y, 1.5, quiet);
  if (radius > 3) for (const { x, y, view } of others) dot(pen, x, y, radius * 0.55, paper, colour(cameraOf(view)));
  for (const { x, y, view } of picks) dot(pen, x, y, radius, colour(cameraOf(view)), radius > 3 && paper);
  timelineMarks = [radius > 3 ? [...picks, ...others] : picks, rest];
  for (const view of state.pointed ? viewsOf(state.pointed) : []) {
    const { x, y } = placeOf(view);
    dot(pen, x, y, view === state.pointed ? 8 : 5.5, "transparent", ink);
  }
  if (drag?.moved) {
    pen.globalAlpha = 0.15;
    pen.fillStyle = ink;
    pen.fillRect(drag.from, AXIS_HEIGHT, drag.to - drag.from, height);
  }
}

/** A whole second, so that the period is exactly as written, unless the footage ends within one. */
const roundTime = (time) => data.span.find((end) => Math.abs(end - time) < 1) ?? Math.round(wallZero + time) - wallZero;

/** Show `seconds` around `middle`, without leaving the footage. */
function zoom(middle, seconds) {
  const [first, last] = data.span;
  seconds = Math.max(seconds, NARROWEST_SECONDS);
  const from = clamp(middle - seconds / 2, first, last - seconds);
  if (seconds >= (last - first) * 0.999) return update({ span: data.span });
  update({ span: withinFootage(...[from, from + seconds].map(roundTime)) });
}

function zoomBy(factor, move = 0) {
  const [from, to] = state.span;
  const middle = state.pointed && !move ? sharedTime(state.pointed) : (from + to) / 2 + move * (to - from);
  zoom(middle, (to - from) * factor);
}

function stepPointed(step) {
  const listed = select(data.span, "time");
  const here = listed.indexOf(state.pointed);
  const pointed = here < 0 ? select(state.span, "time").at(step > 0 ? 0 : -1) : listed[clamp(here + step, 0, listed.length - 1)];
  if (!pointed) return;
  update({ pointed });
  if (sharedTime(pointed) < state.span[0] || sharedTime(pointed) > state.span[1]) zoomBy(1);
}

watch([...SELECTING, "pointed"], drawTimeline);
watch(["span"], () => {
  $("zoom-all").ariaPressed = state.span === data.span;
});
watch(["pointed"], () => {
  const keyframe = state.pointed;
  const hint = `${keyframes.length ? "A dot opens its event. " : ""}Drag to choose a period.`;
  $("pointed").textContent = keyframe ? `${cameraOf(keyframe).brief} at ${clock(keyframe)}` : hint;
  timeline.style.cursor = keyframe ? "pointer" : "";
});

timeline.style.height = `${AXIS_HEIGHT + cameras.length * LANE_HEIGHT}px`;
$("lane-names").style.cssText = `padding-top: ${AXIS_HEIGHT}px; grid-auto-rows: ${LANE_HEIGHT}px`;
$("lane-names").append(...cameras.map((camera) => element("li", {}, cameraName(camera))));

timeline.onpointerdown = (event) => {
  if (event.button) return;
  drag = { from: event.offsetX, to: event.offsetX, moved: false, mark: timelineMarkAt(event) };
  timeline.setPointerCapture(event.pointerId);
};
timeline.onpointermove = (event) => {
  if (!drag) return update({ pointed: timelineMarkAt(event)?.keyframe ?? null });
  drag.to = event.offsetX;
  drag.moved ||= Math.abs(drag.to - drag.from) > 8;
  drawTimeline();
};
let tapped = null;
timeline.onpointerup = timeline.onpointercancel = (event) => {
  const ended = event.type === "pointerup" && drag;
  drag = null;
  tapped = ended && !ended.moved && ended.mark;
  if (ended?.moved) zoom(timeAt((ended.from + ended.to) / 2), Math.abs(timeAt(ended.to) - timeAt(ended.from)));
  drawTimeline();
};
// Opening on the click, which follows the pointer's release, keeps a tap from also hitting the viewer.
timeline.onclick = () => void (tapped && openViewer(tapped.keyframe, tapped.view === tapped.keyframe ? null : tapped.view));
timeline.onpointerleave = () => update({ pointed: null });
timeline.onkeydown = (event) => {
  const open = () => state.pointed && openViewer(state.pointed);
  const action = {
    ArrowLeft: () => stepPointed(-1),
    ArrowRight: () => stepPointed(1),
    Enter: open,
    " ": open,
    "+": () => zoomBy(0.5),
    "=": () => zoomBy(0.5),
    "-": () => zoomBy(2),
    0: () => zoomBy(Infinity),
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};
$("zoom-in").onclick = () => zoomBy(0.5);
$("zoom-out").onclick = () => zoomBy(2);
$("zoom-all").onclick = () => zoomBy(Infinity);
$("earlier").onclick = () => zoomBy(1, -0.5);
$("later").onclick = () => zoomBy(1, 0.5);
