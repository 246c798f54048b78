// In a synopsis, a button lies over each subject in the video, and opens its event.

const tubes = keyframes.flatMap((keyframe) => (data.tubes[keyframe.rank] ?? []).map((tube) => ({ keyframe, tube })));
const buttonByTube = new Map();

/** Whether the stage shows a synopsis as a whole, rather than one event. */
const isCrowded = () => state.playsAll && !staged() && state.open.rank in data.tubes;

/** A subject's box at a time of the video, as fractions of it. */
function boxAt(tube, skimTime) {
  const next = Math.max(tube.findIndex(([time]) => time > skimTime), 1);
  const [[since, ...before], [until, ...after]] = [tube[next - 1], tube[next]];
  return before.map((edge, side) => edge + ((skimTime - since) / (until - since)) * (after[side] - edge));
}

function subjectButton(keyframe) {
  const node = element("button", { className: "subject", ariaLabel: `Open the event of ${clock(keyframe)}` });
  node.dataset.event = keyframe.id;
  node.onpointerdown = (event) => node.setPointerCapture(event.pointerId); // it walks on while it is pressed
  node.onclick = () => {
    update({ leftAt: state.playsAll ? state.skimTime : state.leftAt });
    openViewer(keyframe, keyframe);
  };
  return $("subjects").firstElementChild.appendChild(node);
}

function drawSubjects() {
  const isOn = (tube) => state.open && !staged() && tube[0][0] <= state.skimTime && state.skimTime < tube.at(-1)[0];
  for (const [tube, node] of buttonByTube) {
    if (isOn(tube)) continue;
    if (node === document.activeElement) $("stage").focus();
    node.remove();
    buttonByTube.delete(tube);
  }
  for (const { keyframe, tube } of tubes.filter(({ tube }) => isOn(tube))) {
    if (!buttonByTube.has(tube)) buttonByTube.set(tube, subjectButton(keyframe));
    const node = buttonByTube.get(tube);
    const [left, top, right, bottom] = boxAt(tube, state.skimTime).map((edge) => 100 * edge);
    Object.assign(node.style, { inset: `${top}% ${100 - right}% ${100 - bottom}% ${left}%`, zIndex: Math.round(10 * bottom) });
    // The video cannot leave out what the page's filters do, so the subjects that they keep are marked.
    node.classList.toggle("marked", state.playsAll ? selected.length < keyframes.length && selected.includes(keyframe) : keyframe === state.open);
  }
  $("resume").hidden = state.leftAt === null || state.playsAll;
}

if (skim?.layout === "synopsis") {
  watch(["open", "still", "playback", "playsAll", "skimTime"], drawSubjects);
  video.onloadedmetadata = () => $("subjects").style.setProperty("--aspect", video.videoWidth / video.videoHeight);
  $("resume").onclick = () => {
    play(null);
    seek(state.leftAt);
    $("stage").focus();
  };
}
