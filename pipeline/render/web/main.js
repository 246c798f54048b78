// Draw everything, then follow the address. Canvases are drawn again when their size or the theme changes.

for (const { draw } of watchers) if (draw !== writeAddress) draw();
readAddress();
addEventListener("popstate", readAddress);
for (const [canvas, draw] of [
  [timeline, drawTimeline],
  [embedding, drawEmbedding],
]) {
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}
