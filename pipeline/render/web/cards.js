// The cards. They are built a batch at a time, so thousands stay quick.

const CARD_BATCH = 60;
const MOST_CARD_VIEWS = 3;
const cards = new Map();
let cardLimit = CARD_BATCH;

function buildCard(keyframe) {
  const face = picture(keyframe);
  face.append(element("span", { className: "rank" }, `${keyframe.rank}`));
  const length = keyframe.is_event ? duration(keyframe.end - keyframe.start) : "extra";
  const playable = chapterByRank.has(keyframe.rank) && element("span", { className: "triangle" });
  face.append(element("span", { className: "length" }, playable, length));

  const others = keyframe.other_views;
  const views = others
    .slice(0, MOST_CARD_VIEWS)
    .map((view) => element("span", { className: "other" }, picture(view), cameraName(cameraOf(view))));
  if (others.length > views.length) views.push(element("span", {}, `+${others.length - views.length}`));
  if (!others.length && keyframe.is_event) views.push(element("span", { className: "alone" }, "No other view"));
  const source = element(
    "span",
    { className: "row quiet", title: keyframe.file },
    element("bdi", { className: "file" }, keyframe.file.split(/[\\/]/).pop()),
    element("span", {}, `at ${stopwatch(keyframe.file_time)}${keyframe.degraded ? ", small copy" : ""}`),
  );
  const button = element(
    "button",
    { className: "card" },
    face,
    element("span", { className: "row heading" }, cameraName(cameraOf(keyframe)), element("time", { className: spansDays ? "dated" : "" }, clock(keyframe))),
    source,
    cameras.length > 1 && element("span", { className: "others quiet" }, ...views),
  );
  button.dataset.rank = keyframe.rank;
  button.onclick = () => openViewer(keyframe);
  button.onpointerenter = button.onfocus = () => update({ pointed: keyframe });
  button.onpointerleave = button.onblur = () => update({ pointed: null });
  return element("li", {}, button);
}

function drawCards() {
  const listed = shown();
  const wanted = listed.slice(0, cardLimit).map((keyframe) => {
    if (!cards.has(keyframe)) cards.set(keyframe, buildCard(keyframe));
    return cards.get(keyframe);
  });
  // Cards that stay are left in place, which keeps the focus and the scroll position.
  const list = $("cards");
  const staying = new Set(wanted);
  for (const card of [...list.children]) if (!staying.has(card)) card.remove();
  let next = list.firstElementChild;
  for (const card of wanted) {
    if (card === next) next = next.nextElementSibling;
    else list.insertBefore(card, next);
  }
  $("more").hidden = listed.length <= cardLimit;
  $("more").textContent = `Show more (${(listed.length - wanted.length).toLocaleString("en")} left)`;

  const [count, total] = [state.length, keyframes.length].map((number) => number.toLocaleString("en"));
  const zoomed = state.span === data.span ? "" : `, ${listed.length.toLocaleString("en")} in view`;
  $("count").textContent = `${count} of ${total}${zoomed}`;
  $("by-time").ariaPressed = state.order === "time";
  $("by-rank").ariaPressed = state.order === "rank";
}

watch(["length", "order", "span"], () => {
  cardLimit = CARD_BATCH;
  drawCards();
});
watch(["outline"], () => {
  document.body.classList.toggle("outlined", state.outline);
  $("outline").ariaPressed = state.outline;
});

$("more").onclick = () => {
  const first = cardLimit;
  cardLimit += 2 * CARD_BATCH;
  drawCards();
  $("cards").children[first].firstChild.focus({ preventScroll: true });
};
$("length").oninput = (event) => update({ length: event.target.valueAsNumber });
$("by-time").onclick = () => update({ order: "time" });
$("by-rank").onclick = () => update({ order: "rank" });
$("outline").onclick = () => update({ outline: !state.outline });
$("cards").onkeydown = (event) => {
  const columns = getComputedStyle($("cards")).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  const all = [...$("cards").children];
  const target = step && !event.altKey && all[all.indexOf(event.target.parentElement) + step];
  if (!target) return;
  event.preventDefault();
  target.firstChild.focus();
};
