// The data, the reader's choices, and helpers that every part of the page uses.
// Names and paths enter the page as text nodes only.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const { keyframes, skim } = data.summary;
const HUES = [214, 24, 158, 282, 344, 46, 188, 96, 248, 4];

const cameras = data.summary.cameras.map((camera, lane) => ({
  ...camera,
  ...data.lanes[lane],
  lane,
  hue: (HUES[lane % HUES.length] + 13 * Math.floor(lane / HUES.length)) % 360,
  shift: camera.shift_seconds + camera.offset_seconds,
}));
const cameraByName = new Map(cameras.map((camera) => [camera.name, camera]));
const cameraOf = (view) => cameraByName.get(view.camera);
const sharedTime = (view) => view.time + cameraOf(view).shift;
const inTimeOrder = [...keyframes].sort((a, b) => sharedTime(a) - sharedTime(b) || a.rank - b.rank);
const chapterByRank = new Map((skim?.chapters ?? []).flatMap((c) => c.ranks.map((rank) => [rank, c])));

const state = { length: keyframes.length, order: "time", span: data.span, outline: true, pointed: null };
const watchers = [];

/** Call `draw` whenever one of the named parts of the state changes. */
function watch(names, draw) {
  watchers.push({ names, draw });
}

function update(changes) {
  const changed = Object.keys(changes).filter((name) => state[name] !== changes[name]);
  Object.assign(state, changes);
  for (const { names, draw } of watchers) if (names.some((name) => changed.includes(name))) draw();
}

/** The keyframes within the chosen length and the timeline's span. */
function shown(order = state.order) {
  const [from, to] = state.span;
  return (order === "time" ? inTimeOrder : keyframes).filter((keyframe) => {
    const { shift } = cameraOf(keyframe);
    return keyframe.rank <= state.length && keyframe.end + shift >= from && keyframe.start + shift <= to;
  });
}

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const two = (number) => String(number).padStart(2, "0");

function stopwatch(seconds) {
  const whole = Math.floor(Math.abs(seconds) + 1e-6);
  const hours = Math.floor(whole / 3600);
  const minutes = Math.floor(whole / 60) % 60;
  return `${seconds <= -1 ? "−" : ""}${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

function duration(seconds) {
  if (seconds < 59.5) return `${+seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  const whole = Math.round(seconds);
  const parts = { h: Math.floor(whole / 3600), min: Math.floor(whole / 60) % 60, s: whole % 60 };
  return Object.entries(parts).flatMap(([unit, count]) => (count ? [count, unit] : [])).join(" ");
}

const spansDays = new Set(keyframes.map((keyframe) => keyframe.wall_time?.slice(0, 10))).size > 1;
const clock = (view) => view.wall_time?.slice(spansDays ? 0 : 11, 19).replace("T", " ") ?? stopwatch(view.time);

function cameraName(camera) {
  const name = element("span", { className: "camera", title: camera.name }, element("bdi", {}, camera.name));
  name.style.setProperty("--hue", camera.hue);
  return name;
}

/** A picture that fits its container, with its subjects outlined. */
function picture(view, source = view.image.replace("keyframes/", "thumbnails/")) {
  const camera = cameraOf(view);
  const image = element("img", { loading: "lazy", alt: `${view.camera} at ${clock(view)}`, src: source });
  const frame = element("span", { className: "frame" }, image);
  const shape = (width, height) => frame.style.setProperty("--aspect", width / height);
  shape(camera.width, camera.height);
  image.onload = () => shape(image.naturalWidth, image.naturalHeight);
  for (const subject of view.subjects) {
    const [left, top, right, bottom] = subject.box.map((edge) => 100 * edge);
    const box = frame.appendChild(element("span", { className: "box" }));
    box.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  }
  return element("span", { className: "picture" }, frame);
}

/** Clears a canvas at the screen's resolution. Gives its context, size and the theme's colours. */
function prepare(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const [ink, quiet, line, well, paper, tone] = ["ink", "quiet", "line", "well", "panel", "tone"].map((name) =>
    style.getPropertyValue(`--${name}`),
  );
  pen.font = `11px ${style.fontFamily}`;
  const colour = (camera, opacity = 1) => `hsl(${camera.hue} ${tone} / ${opacity})`;
  return { pen, width, height, ink, quiet, line, well, paper, colour };
}

const backdrops = new Map();

/** Draws the slow, steady part of a cleared canvas, or copies it if nothing it depends on has changed. */
function backdrop({ pen, width, height, ink }, dependsOn, draw) {
  const { canvas } = pen;
  if (!canvas.width || !canvas.height) return;
  const key = [canvas.width, canvas.height, ink, dependsOn].join();
  if (backdrops.get(canvas)?.key === key) return pen.drawImage(backdrops.get(canvas).copy, 0, 0, width, height);
  draw();
  const copy = element("canvas", { width: canvas.width, height: canvas.height });
  copy.getContext("2d").drawImage(canvas, 0, 0);
  backdrops.set(canvas, { key, copy });
}

function dot(pen, x, y, radius, fill, stroke) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
  if (!stroke) return;
  pen.strokeStyle = stroke;
  pen.lineWidth = 1.5;
  pen.stroke();
}

/** The keyframe of the mark nearest to the pointer, if one is within reach. */
function markAt(marks, event) {
  let [nearest, reach] = [null, event.pointerType === "touch" ? 24 : 14];
  for (const { x, y, keyframe } of marks) {
    const distance = Math.hypot(x - event.offsetX, y - event.offsetY);
    if (distance < reach) [nearest, reach] = [keyframe, distance];
  }
  return nearest;
}
