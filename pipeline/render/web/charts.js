// Coverage by camera, and the map of likeness.

const embedding = $("embedding");
let embeddingMarks = [];
let embeddingInSight = false;

function drawCoverage() {
  const listed = selected.filter((keyframe) => keyframe.is_event);
  const tally = (views) => {
    const counts = cameras.map(() => 0);
    for (const view of views) counts[cameraOf(view).lane]++;
    return counts;
  };
  const best = tally(listed);
  const other = tally(listed.flatMap((keyframe) => keyframe.other_views));
  const isWhole = state.span === data.span;
  const longest = isWhole ? Math.max(...cameras.map((camera) => camera.expected_seconds), 1e-6) : totalSeconds([state.span]);
  const rows = cameras.map((camera) => {
    const seconds = isWhole ? camera.seconds : totalSeconds(camera.covered.map((span) => span.map((time) => clamp(time, ...state.span))));
    const expected = isWhole ? camera.expected_seconds : seconds;
    const offset = Math.abs(camera.correction) >= 0.05 && camera.seconds && camera.correction;
    const meter = element("span", { className: "meter" });
    meter.style.cssText = `--hue: ${camera.hue}; --read: ${(100 * seconds) / longest}%; --expected: ${(100 * expected) / longest}%`;
    const read = seconds ? duration(seconds) + (expected - seconds > 0.5 ? ` of ${duration(expected)}` : "") : "No footage";
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, cameraName(camera, camera.name)),
      element("td", { className: seconds ? "" : "dead" }, read, meter),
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
  const placed = selected.filter((keyframe) => keyframe.is_event && data.places[keyframe.rank - 1].length);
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

watch(SELECTING, drawCoverage);
watch([...SELECTING, "pointed"], drawEmbedding);
new IntersectionObserver((entries) => {
  embeddingInSight = entries.at(-1).isIntersecting;
  drawEmbedding();
}).observe(embedding);
embedding.onpointermove = (event) => {
  update({ pointed: markAt(embeddingMarks, event)?.keyframe ?? null });
  embedding.style.cursor = state.pointed ? "pointer" : "";
};
embedding.onpointerleave = () => update({ pointed: null });
embedding.onclick = (event) => {
  const mark = markAt(embeddingMarks, event);
  if (mark) openViewer(mark.keyframe);
};
