// The cards. They are built a batch at a time, so thousands stay quick.

const CARD_BATCH = 60;
const MOST_CARD_VIEWS = 3;
const cardByView = new Map();
const hasLookalikes = data.looks.filter((look) => look.length).length > 1;
const othersHeading = element("li", { className: "divide" }, element("h2", {}, "Other pictures"), "These are not events.");
let cardLimit = CARD_BATCH;

function closeups(keyframe) {
  return keyframe.subjects.map(({ colour, kind }, index) => {
    const words = [colour, kind].filter(Boolean).join(" ");
    const source = keyframe.image.replace("keyframes/", "closeups/").replace(".jpg", `-${index + 1}.jpg`);
    return element("span", { className: "closeup" }, image(source, `Close-up ${words}`), words);
  });
}

function showLike(keyframe) {
  update({ like: keyframe, open: null, playback: "stopped" });
  $("results").scrollIntoView();
  cardOf(keyframe)?.focus({ preventScroll: true });
}

function buildCard(keyframe, view) {
  const face = picture(view);
  const playable = view === keyframe && keyframe.rank in data.parts && element("span", { className: "triangle" });
  if (keyframe.is_event) face.append(element("span", { className: "length" }, playable, duration(view.end - view.start)));
  const others = viewsOf(keyframe).filter((other) => other !== view);
  const views = others
    .slice(0, MOST_CARD_VIEWS)
    .map((other) => element("span", { className: "other" }, picture(other), cameraName(cameraOf(other))));
  if (others.length > views.length) views.push(element("span", {}, `+${others.length - views.length}`));
  const source = element(
    "span",
    { className: "row quiet", title: view.file },
    element("bdi", { className: "file" }, view.file.split(/[\\/]/).pop()),
    element("span", {}, `at ${stopwatch(view.file_time)}${view.degraded ? ", small copy" : ""}`),
  );
  const button = element(
    "button",
    { className: "card" },
    face,
    element("span", { className: "row heading" }, cameraName(cameraOf(view)), element("time", { className: spansDays ? "dated" : "" }, clock(view))),
    source,
    element("span", { className: "others quiet" }, ...closeups(keyframe), ...views),
  );
  button.dataset.rank = keyframe.rank;
  button.onclick = () => openViewer(keyframe);
  button.onpointerenter = button.onfocus = () => update({ pointed: keyframe });
  button.onpointerleave = button.onblur = () => update({ pointed: null });
  const like = element("button", { className: "like", onclick: () => showLike(keyframe) }, "More like this");
  return element("li", { className: "item", keyframe }, button, hasLookalikes && lookOf(keyframe).length && like);
}

function itemOf(keyframe) {
  const view = faceOf(keyframe);
  if (!cardByView.has(view)) cardByView.set(view, buildCard(keyframe, view));
  return cardByView.get(view);
}

/** A selected keyframe's card, put on the page if it is not there yet. */
function cardOf(keyframe) {
  const index = selected.indexOf(keyframe);
  if (index >= cardLimit) drawCards(index + CARD_BATCH);
  return index < 0 ? null : itemOf(keyframe).firstChild;
}

function drawCards(limit) {
  cardLimit = limit;
  const wanted = selected.slice(0, limit).map(itemOf);
  const firstOther = wanted.findIndex(({ keyframe }) => !keyframe.is_event);
  if (firstOther >= 0) wanted.splice(firstOther, 0, othersHeading);
  // Cards that stay are left in place, which keeps the focus.
  const list = $("cards");
  const staying = new Set(wanted);
  for (const item of [...list.children]) if (!staying.has(item)) item.remove();
  let next = list.firstElementChild;
  for (const item of wanted) {
    if (item === next) next = next.nextElementSibling;
    else list.insertBefore(item, next);
  }
  $("more").hidden = selected.length <= limit;
  $("more").textContent = `Show more (${figure(selected.length - limit)} left)`;
  $("nothing").hidden = selected.length > 0;
}

/** Redraws, and keeps the card that the reader has scrolled to, or the nearest that stays, where it is. */
function drawCardsInPlace() {
  const top = (node) => node.getBoundingClientRect().top;
  const edge = $("controls").getBoundingClientRect().bottom;
  const items = top($("cards")) < edge ? [...$("cards").querySelectorAll(".item")] : [];
  const staying = new Set(selected);
  const reached = items.findIndex((item) => item.getBoundingClientRect().bottom > edge);
  const stays = ({ keyframe }) => staying.has(keyframe);
  const anchor = items.slice(reached).find(stays) ?? items.findLast(stays);
  if (!anchor) return drawCards(CARD_BATCH);
  const place = top(items.at(reached));
  drawCards(selected.indexOf(anchor.keyframe) + CARD_BATCH);
  scrollBy(0, top(itemOf(anchor.keyframe)) - place);
}

watch(SELECTING, (before = state) => {
  if (before.order === state.order && before.like === state.like) return drawCardsInPlace();
  drawCards(CARD_BATCH); // a new order is read from its start
  if ($("results").getBoundingClientRect().top < 0) $("results").scrollIntoView();
});

$("glimpses").append(
  ...data.glimpses.map((view) => {
    const camera = cameraOf(view);
    const heading = element("span", { className: "row heading" }, cameraName(camera), element("time", {}, clock(view)));
    const checked = element("span", { className: "row quiet" }, `${duration(camera.seconds)} checked`);
    return element("li", { className: "item" }, picture(view), heading, checked);
  }),
);

$("more").onclick = () => {
  const first = selected[cardLimit];
  drawCards(cardLimit + 2 * CARD_BATCH);
  cardOf(first).focus({ preventScroll: true });
};
$("cards").onkeydown = (event) => {
  const columns = getComputedStyle($("cards")).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  const target = step && !event.altKey && selected[selected.indexOf(event.target.parentElement.keyframe) + step];
  if (!target) return;
  event.preventDefault();
  cardOf(target).focus();
};
