// What the views are built from. Names and paths enter the page as text nodes only.

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/** Shows one of the page's hidden warnings. */
function warn(id, text) {
  if ($(id).hidden) Object.assign($(id), { hidden: false, textContent: text });
}

function cameraName(camera, text = camera.brief) {
  const name = element("span", { className: "camera", title: camera.name }, element("bdi", {}, text));
  name.style.setProperty("--hue", camera.hue);
  name.classList.toggle("dead", !camera.seconds);
  return name;
}

/** An image that gives way to a line of text if its file is not there. */
function image(src, alt) {
  const node = element("img", { loading: "lazy", alt, src });
  node.onerror = () => {
    node.replaceWith(element("span", { className: "missing" }, `${src} is missing`));
    warn("no-pictures", `Pictures are missing, such as ${src}. This page needs the whole folder that it came in.`);
  };
  return node;
}

/** A picture that fits its container, with its subjects outlined. */
function picture(view, source = view.image.replace("keyframes/", "thumbnails/")) {
  const camera = cameraOf(view);
  const photo = image(source, `${view.camera} at ${clock(view)}`);
  const frame = element("span", { className: "frame" }, photo);
  const shape = (width, height) => (frame.style.cssText = `--aspect: ${width / height}; --pixels: ${width}px`);
  shape(camera.width, camera.height);
  photo.onload = () => shape(photo.naturalWidth, photo.naturalHeight);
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
  const [ink, quiet, line, well, paper, warning, tone] = ["ink", "quiet", "line", "well", "panel", "warning", "tone"].map((name) =>
    style.getPropertyValue(`--${name}`),
  );
  pen.font = `11px ${style.fontFamily}`;
  const colour = (camera, opacity = 1) => `hsl(${camera.hue} ${tone} / ${opacity})`;
  return { pen, width, height, ink, quiet, line, well, paper, warning, colour };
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

/** The mark nearest to the pointer, if one is within reach. */
function markAt(marks, event) {
  let [nearest, reach] = [null, event.pointerType === "touch" ? 24 : 14];
  for (const mark of marks) {
    const distance = Math.hypot(mark.x - event.offsetX, mark.y - event.offsetY);
    if (distance < reach) [nearest, reach] = [mark, distance];
  }
  return nearest;
}
