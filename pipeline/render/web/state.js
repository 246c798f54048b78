// The one state, what it selects, and its copy in the address. Views watch it, and controls update it.

const NO_FILTERS = { length: keyframes.length, span: data.span, camera: "", kind: "", colour: "", like: null };
const state = {
  ...NO_FILTERS,
  order: data.order,
  outline: true,
  pointed: null,
  open: null, // the keyframe in the viewer
  still: null, // its view on the stage, or null for the video
  enlarged: false,
  playsAll: false, // the video plays the selection, not just the open event
  playback: "stopped", // or playing, paused, ended
  skimTime: 0,
  leftAt: null, // where in a synopsis a subject was clicked
};
const SELECTING = [...Object.keys(NO_FILTERS), "order"];
const watchers = [];

/** Call `draw` whenever one of the named parts of the state changes. */
function watch(names, draw) {
  watchers.push({ names, draw });
}

function update(changes) {
  const before = { ...state };
  Object.assign(state, changes);
  const changed = Object.keys(changes).filter((name) => state[name] !== before[name]);
  for (const { names, draw } of watchers) if (names.some((name) => changed.includes(name))) draw(before);
}

/** The keyframe's best view within the chosen camera and period, if it has one. */
function faceOf(keyframe, [from, to] = state.span) {
  return viewsOf(keyframe).find((view) => {
    const { shift } = cameraOf(view);
    return (!state.camera || view.camera === state.camera) && view.end + shift > from && view.start + shift < to;
  });
}

const isWanted = (subject) => ["kind", "colour"].every((name) => !state[name] || subject[name] === state[name]);
const unlikeness = (a, b) => (a === b ? -1 : Math.hypot(...lookOf(a).map((value, axis) => value - lookOf(b)[axis])));

/** The keyframes that the filters leave in a period, in the chosen order, with the events first. */
function select(span = state.span, order = state.like ? "like" : state.order) {
  const place = {
    time: (keyframe) => sharedTime(faceOf(keyframe, span)),
    rank: (keyframe) => keyframe.rank,
    like: (keyframe) => unlikeness(keyframe, state.like),
  }[order];
  return keyframes
    .slice(0, state.length)
    .filter((keyframe) => faceOf(keyframe, span) && (!state.like || lookOf(keyframe).length))
    .filter((keyframe) => !(state.kind || state.colour) || keyframe.subjects.some(isWanted))
    .sort((a, b) => b.is_event - a.is_event || place(a) - place(b));
}

let selected = [];
watch(SELECTING, () => (selected = select()));

/** A period within the footage. The whole of it is always `data.span` itself. */
function withinFootage(from, to) {
  const [first, last] = data.span;
  if (from <= first && to >= last) return data.span;
  return from < to && from < last && to > first ? [Math.max(from, first), Math.min(to, last)] : null;
}

function toAddress() {
  const parts = {
    length: state.length < keyframes.length && state.length,
    period: state.span !== data.span && state.span.map((time) => +(wallZero + time).toFixed(3)).join("_"),
    camera: state.camera,
    kind: state.kind,
    colour: state.colour,
    like: state.like?.id,
    order: state.order !== data.order && state.order,
    event: state.open?.id,
    view: state.open && state.still?.camera,
  };
  return `${new URLSearchParams(Object.entries(parts).filter(([, value]) => value))}`;
}

function fromAddress() {
  const parts = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const [open, like] = [parts.event, parts.like].map((id) => keyframes.find((keyframe) => keyframe.id === id) ?? null);
  if (parts.event && !open) warn("no-event", "The address names an event that is not in this summary.");
  const offered = (name) => ([...$(name).options].some(({ value }) => value === parts[name]) ? parts[name] : "");
  const [from, to] = (parts.period ?? "").split("_").map((seconds) => seconds - wallZero);
  return {
    length: clamp(parseInt(parts.length) || Infinity, 1, keyframes.length),
    span: withinFootage(from, to) ?? data.span,
    camera: offered("camera"),
    kind: offered("kind"),
    colour: offered("colour"),
    like: like && lookOf(like).length ? like : null,
    order: ["time", "rank"].includes(parts.order) ? parts.order : data.order,
    open,
    still: (open && viewsOf(open).find((view) => view.camera === parts.view)) ?? null,
  };
}

const ADDRESS_MILLISECONDS = 350; // browsers refuse a page that rewrites its address much more often
const address = { step: "", written: -Infinity, timer: 0, isBeingRead: false };

/** Each step is an entry in the history. A run of one kind, such as sliding or playing on, is one step. */
function writeAddress(before) {
  clearTimeout(address.timer);
  if (address.isBeingRead) return;
  const step = `${SELECTING.filter((name) => state[name] !== before[name])} ${Boolean(state.open)}`;
  const isNew = step !== address.step || ["camera", "kind", "colour", "like"].some((name) => step.includes(name));
  const write = () => {
    history[isNew ? "pushState" : "replaceState"](null, "", `#${toAddress()}`);
    address.written = performance.now();
  };
  address.step = step;
  const wait = address.written + ADDRESS_MILLISECONDS - performance.now();
  if (isNew || wait <= 0) write();
  else address.timer = setTimeout(write, wait);
}

function readAddress() {
  clearTimeout(address.timer);
  Object.assign(address, { isBeingRead: true, step: "" });
  const { open, still, ...selection } = fromAddress();
  update(selection);
  if (open) openViewer(open, still);
  else closeViewer();
  address.isBeingRead = false;
}

watch([...SELECTING, "open", "still"], writeAddress);
