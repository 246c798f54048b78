// The data, and its times. Every time that the page shows is on the one clock that the cameras share.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const { keyframes, skim, event_count: eventCount } = data.summary;
const HUES = [214, 24, 158, 282, 344, 46, 188, 96, 248, 4];
const DAY_SECONDS = 86400;

const cameras = data.summary.cameras.map((camera, lane) => ({
  ...camera,
  ...data.lanes[lane],
  lane,
  hue: (HUES[lane % HUES.length] + 13 * Math.floor(lane / HUES.length)) % 360,
  shift: camera.shift_seconds + camera.offset_seconds,
}));
const cameraByName = new Map(cameras.map((camera) => [camera.name, camera]));
const cameraOf = (view) => cameraByName.get(view.camera);
const viewsOf = (keyframe) => [keyframe, ...keyframe.other_views];
const sharedTime = (view) => view.time + cameraOf(view).shift;
const lookOf = (keyframe) => data.looks[keyframe.rank - 1];

const two = (number) => String(number).padStart(2, "0");
const figure = (number) => number.toLocaleString("en");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const totalSeconds = (spans) => spans.reduce((sum, [from, to]) => sum + to - from, 0);

function stopwatch(seconds) {
  const whole = Math.floor(Math.abs(seconds) + 1e-6);
  const hours = Math.floor(whole / 3600);
  const minutes = Math.floor(whole / 60) % 60;
  return `${seconds <= -1 ? "−" : ""}${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

function duration(seconds) {
  if (seconds < 59.5) return `${+seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  const whole = Math.round(seconds);
  const parts = { h: Math.floor(whole / 3600), min: Math.floor(whole / 60) % 60, s: whole % 60 };
  return Object.entries(parts).flatMap(([unit, count]) => (count ? [count, unit] : [])).join(" ");
}

const onWallClock = data.wallZero !== null && cameras.every((camera) => camera.hasWallClock || !camera.seconds);
const wallZero = onWallClock ? data.wallZero : 0;
const wallFormat = new Intl.DateTimeFormat("sv", { timeZone: data.summary.timezone, dateStyle: "short", timeStyle: "medium" });

/** A shared time as "2026-03-14 09:05:00". */
const wall = (time) => wallFormat.format(Math.floor(data.wallZero + time + 5e-4) * 1000);
/** The same, read as if it were UTC: seconds in which local days and hours are round. */
const localSeconds = (time) => Date.parse(`${wall(time).replace(" ", "T")}Z`) / 1000;
const spansDays = wall(data.span[0]).slice(0, 10) !== wall(data.span[1]).slice(0, 10);

const timeText = (time, isWall = onWallClock) => (isWall ? wall(time).slice(spansDays ? 0 : 11) : stopwatch(time));
const clock = (view) => timeText(sharedTime(view), cameraOf(view).hasWallClock);

function periodText([from, to], isWall = onWallClock) {
  if (!isWall) return `${stopwatch(from)} to ${stopwatch(to)}`;
  return `${wall(from)} to ${wall(to).replace(wall(from).slice(0, 11), "")}`;
}

/** Seconds from "90", "1:30", "1:02:03" or "1m30s". */
function parseElapsed(text) {
  if (/^[-−]/.test(text)) return -parseElapsed(text.slice(1));
  if (/^\d+(:[0-5]\d){0,2}(\.\d+)?$/.test(text)) return text.split(":").reduce((sum, part) => sum * 60 + +part, 0);
  const match = text.match(/^(?=\d)(?:(\d+) ?h ?)?(?:(\d+) ?m(?:in)? ?)?(?:(\d+(?:\.\d+)?) ?s)?$/);
  return match ? match.slice(1).reduce((sum, part) => sum * 60 + +(part ?? 0), 0) : NaN;
}

/**
 * The shared time of "2026-03-14 09:05", "2026-03-14", "9.05.30" or "9 pm", or NaN.
 * An hour with no date is its first occurrence in the footage after `after`, if it has one.
 */
function parseWall(text, after) {
  const match = text.match(/^(?:(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ ,t]+|$))?(?:(\d\d?)(?:[:.h]?([0-5]\d)(?:[:.]([0-5]\d))?)? ?(?:([ap])\.?m\.?)?)?$/);
  if (!match) return NaN;
  const [, year, month, day, hour = 0, minute = 0, second = 0, half] = match;
  const inDay = (half ? (hour % 12) + (half === "p" ? 12 : 0) : +hour) * 3600 + minute * 60 + +second;
  if (inDay > DAY_SECONDS || (half && hour > 12)) return NaN;
  const on = (midnight) => {
    // The zone's offset depends on the answer, so guess, and correct the guess twice.
    const nearer = (time) => time + midnight + inDay - localSeconds(time);
    return nearer(nearer(midnight + inDay - wallZero));
  };
  if (year) {
    const date = new Date(Date.UTC(year, month - 1, day));
    return date.getUTCMonth() === month - 1 ? on(date / 1000) : NaN;
  }
  const midnight = Math.floor(localSeconds(after) / DAY_SECONDS) * DAY_SECONDS;
  const [sameDay, nextDay] = [on(midnight), on(midnight + DAY_SECONDS)];
  const nextDayHasFootage = localSeconds(data.span[1]) >= midnight + DAY_SECONDS;
  return sameDay <= after - 1 && nextDayHasFootage && (nextDay < data.span[1] || after > data.span[0]) ? nextDay : sameDay;
}

function parseTime(text, after) {
  const plain = text.trim().toLowerCase().replace(/\s+/g, " ");
  return onWallClock ? parseWall(plain, after) : parseElapsed(plain);
}
