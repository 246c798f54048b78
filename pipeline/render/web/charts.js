// Coverage by camera, and the embedding.

const embedding = $("embedding");
let embeddingMarks = [];
let embeddingInSight = false;

function drawCoverage() {
  const listed = keyframes.slice(0, state.length);
  const tally = (views) => {
    const counts = cameras.map(() => 0);
    for (const view of views) counts[cameraOf(view).lane]++;
    return counts;
  };
  const best = tally(listed);
  const other = tally(listed.flatMap((keyframe) => keyframe.other_views));
  const longest = Math.max(...cameras.map((camera) => camera.expected_seconds), 1e-6);
  const rows = cameras.map((camera) => {
    const { seconds, expected_seconds: expected, offset_seconds: offset } = camera;
    const meter = element("span", { className: "meter" });
    meter.style.cssText = `--hue: ${camera.hue}; --read: ${(100 * seconds) / longest}%; --expected: ${(100 * expected) / longest}%`;
    const read = duration(seconds) + (expected - seconds > 0.5 ? ` of ${duration(expected)}` : "");
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, cameraName(camera)),
      element("td", {}, read, meter),
      element("td", {}, offset ? `${offset > 0 ? "+" : "−"}${Math.abs(offset).toFixed(1)} s` : "none"),
      element("td", {}, `${best[camera.lane]}`),
      element("td", {}, `${other[camera.lane]}`),
    );
  });
  $("coverage").replaceChildren(...rows);
}

function drawEmbedding() {
  if (!data.points.length || !embeddingInSight) return;
  const tools = prepare(embedding);
  const { pen, width, height, ink, colour } = tools;
  const placed = keyframes.slice(0, state.length).filter((keyframe) => data.places[keyframe.rank - 1].length);
  const everything = [...data.points, ...data.places.filter((place) => place.length)];
  const [xOf, yOf] = [width, height].map((pixels, axis) => {
    const [low, high] = [Math.min, Math.max].map((pick) => everything.reduce((a, p) => pick(a, p[axis]), everything[0][axis]));
    return (point) => 14 + (high > low ? (point[axis] - low) / (high - low) : 0.5) * (pixels - 28);
  });
  const radius = placed.length > 200 ? 2.5 : 5;
  backdrop(tools, radius, () => {
    for (const point of data.points) dot(pen, xOf(point), yOf(point), radius * 0.6, colour(cameras[point[2]], 0.4));
  });
  embeddingMarks = placed.map((keyframe) => {
    const place = data.places[keyframe.rank - 1];
    return { x: xOf(place), y: yOf(place), keyframe };
  });
  for (const { x, y, keyframe } of embeddingMarks) {
    dot(pen, x, y, keyframe === state.pointed ? 9 : radius, colour(cameraOf(keyframe)), ink);
  }
}

watch(["length"], drawCoverage);
watch(["length", "pointed"], drawEmbedding);
new IntersectionObserver((entries) => {
  embeddingInSight = entries.at(-1).isIntersecting;
  drawEmbedding();
}).observe(embedding);
embedding.onpointermove = (event) => {
  update({ pointed: markAt(embeddingMarks, event) });
  embedding.style.cursor = state.pointed ? "pointer" : "";
};
embedding.onpointerleave = () => update({ pointed: null });
embedding.onclick = (event) => {
  const keyframe = markAt(embeddingMarks, event);
  if (keyframe) openViewer(keyframe);
};
