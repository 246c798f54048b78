// The heading, which says what is selected, and the controls that select it.

const SLIDE_PIXELS = 8;

function drawHeading() {
  const events = selected.filter((keyframe) => keyframe.is_event).length;
  const count = eventCount ? `${events < eventCount ? `${figure(events)} of ` : ""}${counted(eventCount, "event")}` : "No events";
  const others = selected.length > events ? ` and ${counted(selected.length - events, "other picture")}` : "";
  const where = state.camera ? `, seen by ${state.camera}` : ` on ${counted(cameras.length, "camera")}`;
  $("headline").textContent = count + where;
  $("count").textContent = count + others;
  if (cameras.some((camera) => camera.seconds)) {
    $("period").textContent = periodText(state.span) + (onWallClock ? ` (${data.summary.timezone})` : "");
  }
}

function drawFilters() {
  for (const name of ["camera", "kind", "colour", "length"]) $(name).value = state[name];
  for (const order of ["time", "rank"]) $(`by-${order}`).ariaPressed = !state.like && state.order === order;
  $("clear").disabled = Object.keys(NO_FILTERS).every((name) => state[name] === NO_FILTERS[name]);
  $("likeness").hidden = !state.like;
  $("liked").textContent = state.like ? `${cameraOf(state.like).brief} at ${clock(state.like)}` : "";
}

function drawPeriod() {
  ["from", "to"].forEach((id, end) => {
    $(id).placeholder = timeText(data.span[end]);
    $(id).value = state.span[end] === data.span[end] ? "" : timeText(state.span[end]);
  });
  $("period-error").textContent = "";
}

function readPeriod() {
  const [fromText, toText] = [$("from").value.trim(), $("to").value.trim()];
  const from = fromText ? parseTime(fromText, data.span[0]) : data.span[0];
  const to = toText ? parseTime(toText, Number.isNaN(from) ? data.span[0] : from) : data.span[1];
  const span = withinFootage(from, to);
  const unread = Number.isNaN(from) ? fromText : Number.isNaN(to) && toText;
  if (unread) $("period-error").textContent = `“${unread}” is not a time. Write it like ${$("to").placeholder}.`;
  else if (fromText && toText && from >= to) $("period-error").textContent = "The period must end after it starts.";
  else if (!span) $("period-error").textContent = `There is no footage then. It runs from ${periodText(data.span)}.`;
  else if (`${span}` !== `${state.span}`) update({ span });
  else drawPeriod();
}

function offer(name, choices) {
  $(name).append(...choices.map(([value, text = value]) => element("option", { value }, text)));
  $(name).parentElement.hidden = choices.length < (name === "camera" ? 2 : 1);
  $(name).onchange = () => update({ [name]: $(name).value });
}

offer("camera", cameras.map(({ name, brief, seconds }) => [name, seconds ? brief : `${brief} (no footage)`]));
for (const name of ["kind", "colour"]) {
  const values = new Set(keyframes.flatMap((keyframe) => keyframe.subjects.map((subject) => subject[name])));
  offer(name, [...values].filter(Boolean).sort().map((value) => [value]));
}

watch(SELECTING, drawHeading);
watch(SELECTING, drawFilters);
watch(["span"], drawPeriod);
watch(["outline"], () => {
  document.body.classList.toggle("outlined", state.outline);
  $("outline").ariaPressed = state.outline;
});

$("from").onchange = $("to").onchange = readPeriod;
$("clear").onclick = () => {
  update(NO_FILTERS);
  drawPeriod();
};
$("unlike").onclick = () => update({ like: null });
$("by-time").onclick = () => update({ order: "time", like: null });
$("by-rank").onclick = () => update({ order: "rank", like: null });
$("outline").onclick = () => update({ outline: !state.outline });

// A finger that lands on the slider moves it at once, though it may only be starting to scroll the page.
let finger = null;
const readLength = () => update({ length: $("length").valueAsNumber });
$("length").onpointerdown = (event) => (finger = event.pointerType === "mouse" ? null : { x: event.clientX, y: event.clientY });
$("length").onpointermove = (event) => {
  if (finger && Math.abs(event.clientX - finger.x) > Math.max(Math.abs(event.clientY - finger.y), SLIDE_PIXELS)) finger = null;
};
$("length").oninput = () => finger || readLength();
$("length").onkeydown = () => void (finger = null);
$("length").onpointerup = () => {
  finger = null;
  readLength();
};
$("length").onpointercancel = () => drawFilters();
$("length").addEventListener("touchend", () => {
  finger = null;
  drawFilters();
});
