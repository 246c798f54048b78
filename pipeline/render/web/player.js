// The video. It plays only the stretches of the skim that show the open event, or the selection.

const video = $("video");
const PAST_THE_CUT_SECONDS = 0.002; // players round times, and must not land on the frame before
const BEFORE_THE_CUT_SECONDS = 0.08; // a stretch is left early, before what follows it reaches the screen
const excerptsByRank = new Map(
  (skim?.chapters ?? []).flatMap(({ ranks, excerpts }) => ranks.map((rank) => [rank, excerpts.filter((excerpt) => (excerpt.rank ?? rank) === rank)])),
);
let playlist = [];

/** The stretches of the skim that show these keyframes within the chosen period, joined and in order. */
function stretchesOf(listed) {
  if (!skim || video.error) return [];
  const parts = listed.flatMap(({ rank }) =>
    (excerptsByRank.get(rank) ?? []).map((excerpt) => {
      const inSkim = (time) => excerpt.skim_time + clamp(time - cameraOf(excerpt).shift, excerpt.start, excerpt.end) - excerpt.start;
      return [Math.max(data.parts[rank][0], inSkim(state.span[0])), Math.min(data.parts[rank][1], inSkim(state.span[1]))];
    }),
  );
  const joined = [];
  for (const [from, to] of parts.filter(([from, to]) => from < to).sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && from < last[1] + 0.01) last[1] = Math.max(last[1], to);
    else joined.push([from, to]);
  }
  return joined;
}

/** The selected keyframe that the skim shows at a time. Where several overlap, the one that began last. */
function keyframeAt(skimTime) {
  const start = ({ rank }) => data.parts[rank]?.[0];
  const begun = selected.filter((keyframe) => start(keyframe) <= skimTime + 0.01).sort((a, b) => start(b) - start(a));
  return begun.find(({ rank }) => skimTime < data.parts[rank][1]) ?? begun[0] ?? state.open;
}

/** The camera, time and source of the frame at a time of the skim. */
function frameAt(skimTime) {
  const hasBegun = (start) => start <= skimTime + PAST_THE_CUT_SECONDS / 2;
  const excerpts = state.open.rank in data.tubes ? excerptsByRank.get(state.open.rank) : skim.chapters.flatMap((chapter) => chapter.excerpts);
  const excerpt = excerpts.findLast(({ skim_time }) => hasBegun(skim_time)) ?? excerpts[0];
  const into = Math.max(skimTime - excerpt.skim_time, 0);
  const frame = { ...excerpt, time: excerpt.start + into, file_time: excerpt.file_time + into };
  const [since, name] = data.pictures.findLast(([start]) => hasBegun(start)) ?? [];
  return since >= excerpt.skim_time ? { ...frame, file: excerpt.file.replace(/[^/]*$/, () => name), file_time: 0 } : frame;
}

function seek(skimTime) {
  video.currentTime = skimTime + PAST_THE_CUT_SECONDS;
  reach(skimTime + PAST_THE_CUT_SECONDS);
}

function reach(skimTime) {
  update({ skimTime, open: state.playsAll ? keyframeAt(skimTime) : state.open });
}

/** Plays the selection, or else one keyframe, from the start. */
function play(keyframe) {
  playlist = stretchesOf(keyframe ? [keyframe] : selected);
  const [start] = playlist[0];
  video.classList.add("cueing"); // until it has sought, it shows some other event
  video.currentTime = start + PAST_THE_CUT_SECONDS;
  update({ open: keyframe ?? keyframeAt(start), playsAll: !keyframe, still: null, enlarged: false, playback: "playing", skimTime: start });
  drawProgress();
}

function togglePlayback() {
  if (state.playback === "ended") play(state.playsAll ? null : state.open);
  else update({ playback: state.playback === "playing" ? "paused" : "playing" });
}

function follow() {
  if (state.playback !== "playing" || video.seeking || !video.readyState) return;
  const now = video.currentTime;
  const stretch = playlist.find(([, to]) => now < to - BEFORE_THE_CUT_SECONDS * Math.max(video.playbackRate, 1));
  if (!stretch) update({ playback: "ended" });
  else if (now < stretch[0] - PAST_THE_CUT_SECONDS) seek(stretch[0]);
  else reach(now);
}

let following = 0;
function followEachFrame() {
  cancelAnimationFrame(following);
  if (state.playback !== "playing") return;
  following = requestAnimationFrame(() => (follow(), followEachFrame()));
}

function drawProgress() {
  const total = totalSeconds(playlist);
  const done = state.playback === "ended" ? total : totalSeconds(playlist.map(([from, to]) => [from, clamp(state.skimTime, from, to)]));
  Object.assign($("progress"), { max: total, value: done });
  $("elapsed").textContent = `${stopwatch(done === total ? Math.round(done) : done)} / ${stopwatch(Math.round(total))}`;
  $("toggle").textContent = { playing: "Pause", ended: "Replay" }[state.playback] ?? "Play";
}

function drawPlayButton() {
  const seconds = totalSeconds(stretchesOf(selected));
  $("play").disabled = !seconds;
  $("skim-length").textContent = stopwatch(Math.round(seconds));
}

function videoFailed() {
  warn("no-video", `The video ${skim.video} is missing from this folder, or this browser cannot play it. Events open as pictures.`);
  drawPlayButton();
  if (state.open) openViewer(state.open);
}

if (skim) {
  watch(SELECTING, drawPlayButton);
  watch(["playback", "skimTime"], drawProgress);
  watch(["playback"], () => {
    if (state.playback !== "playing") return video.pause();
    // A pause or a missing file also rejects the promise, and is dealt with elsewhere.
    video.play().catch((error) => error.name === "NotAllowedError" && update({ playback: "paused" }));
    followEachFrame();
  });
  video.ontimeupdate = follow; // a hidden tab gets no animation frames
  video.onseeked = () => video.classList.remove("cueing");
  // The system's media keys, and the end of the file, stop and start it too.
  video.onpause = () => {
    if (video.paused && state.playback === "playing") update({ playback: video.ended ? "ended" : "paused" });
    if (state.playback === "paused") reach(video.currentTime);
  };
  video.onplay = () => {
    if (!video.paused && state.playback === "paused") update({ playback: "playing" });
    if (state.playback !== "playing") video.pause();
  };
  video.onerror = videoFailed;
  video.onclick = $("toggle").onclick = togglePlayback;
  $("play").onclick = () => play(null);
  $("speed").onchange = () => (video.playbackRate = +$("speed").value);
  $("progress").oninput = () => {
    let left = $("progress").valueAsNumber;
    const [, to] = playlist.find(([from, to]) => (left -= to - from) < 0) ?? playlist.at(-1);
    seek(to + Math.min(left, -2 * PAST_THE_CUT_SECONDS));
    if (state.playback === "ended") update({ playback: "paused" });
  };
  video.src = skim.video;
}
