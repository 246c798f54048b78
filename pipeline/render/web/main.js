// Draw everything, and the canvases again when their size or the theme changes.

for (const { draw } of watchers) draw();
for (const [canvas, draw] of [
  [timeline, drawTimeline],
  [embedding, drawEmbedding],
]) {
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}
