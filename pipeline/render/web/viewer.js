// The viewer: one keyframe at full size with its other views, or the skim playing it.

const viewer = $("viewer");
const video = $("video");
const LEAD_IN_SECONDS = 4;
const PAST_THE_CUT_SECONDS = 0.002; // players round times, and must not land on the frame before
let viewed = null;

function showFacts(view) {
  const facts = {
    Time: view.wall_time?.replace("T", " ") ?? stopwatch(view.time),
    "In view": viewed.is_event && `${duration(view.end - view.start)}, from ${duration(view.time - view.start)} before this frame`,
    Source: `${view.file} at ${stopwatch(view.file_time)}`,
    Picture: view.degraded && "A small copy from the store, as the source could not be used",
  };
  const rows = Object.entries(facts).filter(([, value]) => value);
  $("facts").replaceChildren(...rows.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
  $("viewer-title").replaceChildren(
    element("span", { className: "quiet" }, `#${viewed.rank}`),
    cameraName(cameraOf(view)),
    element("time", {}, clock(view)),
  );
}

/** Put a view's still picture on the stage or, given null, the video. */
function stage(view) {
  $("still").replaceChildren(view ? picture(view, view.image) : "");
  $("still").hidden = !view;
  if (video) video.hidden = Boolean(view);
  if (view) video?.pause();
  for (const button of $("strip").children) button.ariaPressed = button.view === view;
  showFacts(view ?? viewed);
}

function describe(keyframe) {
  viewed = keyframe;
  const buttons = [keyframe, ...keyframe.other_views].map((view) =>
    element("button", { className: "other", view, onclick: () => stage(view) }, picture(view), cameraName(cameraOf(view))),
  );
  if (chapterByRank.has(keyframe.rank)) {
    const face = element("span", { className: "picture" }, element("span", { className: "triangle" }));
    buttons.unshift(element("button", { className: "other", view: null, onclick: () => playFrom(skimTimeOf(keyframe)) }, face, "Skim"));
  }
  const hadFocus = $("strip").contains(document.activeElement);
  $("strip").replaceChildren(...buttons);
  if (hadFocus) buttons[0].focus();
}

/** Where the skim shows a time of the chapter's camera, or the footage next after it. */
function skimTimeAt(chapter, time) {
  const excerpt = chapter.excerpts.find(({ end }) => time < end) ?? chapter.excerpts.at(-1);
  return excerpt.skim_time + Math.max(time - excerpt.start, 0);
}

/** Where to play a keyframe from: its chapter's start, unless it shares the chapter with earlier events. */
function skimTimeOf(keyframe) {
  const chapter = chapterByRank.get(keyframe.rank);
  const isFirst = chapter.ranks.every((rank) => keyframes[rank - 1].time >= keyframe.time);
  return isFirst ? chapter.skim_time : skimTimeAt(chapter, Math.max(keyframe.start, keyframe.time - LEAD_IN_SECONDS));
}

function playFrom(skimTime) {
  stage(null);
  video.currentTime = skimTime + PAST_THE_CUT_SECONDS;
  // Pausing before playback has begun rejects the promise, and needs no answer.
  video.play().catch((error) => error.name === "NotSupportedError" && stage(viewed));
}

function openViewer(keyframe) {
  describe(keyframe);
  if (!viewer.open) viewer.showModal();
  if (chapterByRank.has(keyframe.rank)) playFrom(skimTimeOf(keyframe));
  else stage(keyframe);
}

function stepViewer(step) {
  const listed = shown();
  if (listed.length) openViewer(listed.at((listed.indexOf(viewed) + step) % listed.length));
}

const playable = () => keyframes.slice(0, state.length).filter((keyframe) => chapterByRank.has(keyframe.rank));

/** Keep the details in step with the video, and skip the chapters that the slider leaves out. */
function followVideo() {
  if (!viewer.open || video.hidden || video.seeking) return;
  const now = video.currentTime;
  const chapter = skim.chapters.findLast(({ skim_time }) => skim_time <= now + PAST_THE_CUT_SECONDS);
  const wanted = ({ ranks }) => ranks[0] <= state.length;
  if (!wanted(chapter) && !video.paused) {
    const following = skim.chapters.find((later) => later.skim_time > now && wanted(later));
    return following ? playFrom(following.skim_time) : video.pause();
  }
  const begun = chapter.ranks
    .map((rank) => keyframes[rank - 1])
    .filter((keyframe) => skimTimeOf(keyframe) <= now + PAST_THE_CUT_SECONDS)
    .sort((a, b) => skimTimeOf(b) - skimTimeOf(a));
  if (!begun.length || (begun.includes(viewed) && skimTimeOf(viewed) === skimTimeOf(begun[0]))) return;
  describe(begun[0]);
  stage(null);
}

if (video) {
  video.ontimeupdate = followVideo;
  $("play").onclick = () => openViewer(playable().reduce((a, b) => (skimTimeOf(b) < skimTimeOf(a) ? b : a)));
  watch(["length"], () => {
    const chapters = new Set(playable().map((keyframe) => chapterByRank.get(keyframe.rank)));
    $("skim-length").textContent = stopwatch(Math.round([...chapters].reduce((sum, { seconds }) => sum + seconds, 0)));
  });
}
$("previous").onclick = () => stepViewer(-1);
$("next").onclick = () => stepViewer(1);
$("close").onclick = () => viewer.close();
viewer.onclose = () => video?.pause();
viewer.onclick = (event) => event.target === viewer && viewer.close();
viewer.onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && event.target !== video && !event.altKey) stepViewer(step);
};
