// Charts in SVG, drawn at the width of their hosts so that their text keeps its size.
import { counted, shape } from "page/common/dom.js";

const DAY_MS = 864e5;
const [ROW, AXIS, MARGIN] = [20, 22, 14];

/** @param {[number, number]} from @param {[number, number]} to */
const scale = ([least, most], [start, end]) => (/** @type {number} */ value) =>
  start + ((value - least) / (most - least || 1)) * (end - start);
/** @param {number} x @param {number} y @param {string} words */
const text = (x, y, words, anchor = "start") => shape("text", { x, y, "text-anchor": anchor }, words);
/** @param {string} words */
const title = (words) => shape("title", {}, words);
/** @param {string} name */
const short = (name) => (name.length > 14 ? `${name.slice(0, 13)}…` : name);
/** @param {string[]} names */
const labelWidth = (names) => 12 + 7 * names.reduce((most, name) => Math.max(most, short(name).length), 2);
/** @param {string} label @param {number} width @param {number} height @param {Child[]} parts */
const chart = (label, width, height, parts) =>
  shape("svg", { class: "chart", width, height, role: "group", "aria-label": label }, ...parts);
/** @param {string} day */
const dayNumber = (day) => Date.parse(day) / DAY_MS;

/**
 * Labels along the bottom, as many as fit, for the slots from 0 to `count`.
 * @param {number} count @param {(slot: number) => number} x @param {(slot: number) => string} label @param {number} height
 */
function slotAxis(count, x, label, height) {
  const step = Math.ceil(count / Math.max(1, Math.floor((x(count) - x(0)) / 90)));
  const slots = Array.from({ length: Math.ceil(count / step) }, (_, at) => at * step);
  return slots.filter((slot) => !slot || x(slot) + 66 < x(count) + MARGIN).flatMap((slot) => [
    shape("line", { class: "grid", x1: x(slot), x2: x(slot), y1: 0, y2: height - AXIS + 4 }),
    text(x(slot), height - 5, label(slot))]);
}

/**
 * The stations from above, at one scale both ways. Each has a disc by its `count`, and a `path` joins some.
 * @param {{name: string, place: Pair, count: number}[]} stations @param {number} width @param {string[]} [path]
 */
export function plan(stations, width, path = []) {
  const height = Math.min(300, width);
  const [xs, ys] = [0, 1].map((axis) => stations.map((each) => each.place[axis]));
  const [[west, east], [south, north]] = [xs, ys].map((all) => [Math.min(...all), Math.max(...all)]);
  const pixels = Math.min((width - 110) / (east - west || 1), (height - 90) / (north - south || 1), 1);
  /** @param {Pair} place */
  const at = ([x, y]) => [width / 2 + (x - (west + east) / 2) * pixels, height / 2 - 14 - (y - (south + north) / 2) * pixels];
  const most = Math.max(1, ...stations.map((each) => each.count));
  const metres = 10 ** Math.floor(Math.log10(width / 3 / pixels));
  const points = path.flatMap((name) => stations.filter((each) => each.name === name).map((each) => at(each.place).join()));
  return chart("Plan of the stations", width, height, [
    shape("polyline", { class: "path", points: points.join(" ") }),
    ...stations.flatMap(({ name, place, count }) => {
      const [[cx, cy], r] = [at(place), count ? 4 + 8 * Math.sqrt(count / most) : 3.5];
      const labelled = stations.length <= 40 || path.includes(name);
      return [shape("circle", { class: count ? "seen" : "unseen", cx, cy, r }, title(`${name}: ${count}`)),
        labelled && text(cx, cy + r + 12, short(name), "middle")];
    }),
    shape("line", { class: "ruler", x1: 4, x2: 4 + metres * pixels, y1: height - 4, y2: height - 4 }),
    text(10 + metres * pixels, height - 1, metres >= 1000 ? `${metres / 1000} km` : `${metres} m`),
  ]);
}

/** A bar for each spell of work, and a mark for each day with an animal. @param {Station[]} stations @param {number} width */
export function effortChart(stations, width) {
  const days = stations.flatMap((each) => each.spells.flat()).map(dayNumber);
  const [first, count] = [Math.min(...days), Math.max(...days) - Math.min(...days) + 1];
  const left = labelWidth(stations.map((each) => each.name));
  const [x, height] = [scale([0, count], [left, width - MARGIN]), stations.length * ROW + AXIS];
  /** @param {number} slot */
  const label = (slot) => new Date((first + slot) * DAY_MS).toISOString().slice(0, 10);
  return chart("When each station worked", width, height, [
    ...slotAxis(count, x, label, height),
    ...stations.flatMap(({ name, spells, seen, datedBy }, at) => [
      text(left - 8, at * ROW + 14, short(name), "end"),
      ...spells.map(([start, end]) => {
        const [from, to] = [x(dayNumber(start) - first), x(dayNumber(end) + 1 - first)];
        const box = { x: from, y: at * ROW + 3, width: Math.max(1, to - from), height: ROW - 6, rx: 2 };
        return shape("rect", { class: datedBy === "table" ? "spell" : "spell assumed", ...box }, title(`${name}: ${start} to ${end}`));
      }),
      ...seen.map((day) => dayNumber(day) - first).filter((slot) => slot >= 0 && slot < count)
        .map((slot) => shape("circle", { class: "mark", cx: x(slot + 0.5), cy: at * ROW + ROW / 2, r: 2.5 })),
    ]),
  ]);
}

/** The individuals seen so far. It levels off once few are left unseen. @param {Answer} answer @param {number} width */
export function curveChart({ occasions, curve, abundance }, width) {
  const [height, most] = [210, Math.max(...curve, abundance?.estimate ?? 0)];
  const [x, y] = [scale([0, occasions.length], [34, width - MARGIN]), scale([0, most], [height - AXIS, 18])];
  const steps = curve.map((count, at) => `V${y(count)}H${x(at + 1)}`).join("");
  return chart("Individuals seen so far", width, height, [
    ...slotAxis(occasions.length, x, (slot) => occasions[slot], height),
    ...[...new Set([0, Math.round(most / 2), most])].map((count) => text(28, y(count) + 4, `${count}`, "end")),
    abundance && shape("line", { class: "estimate", x1: x(0), x2: x(occasions.length), y1: y(abundance.estimate), y2: y(abundance.estimate) }),
    abundance && text(x(0) + 6, y(abundance.estimate) - 5, "estimate"),
    shape("path", { class: "curve", d: `M${x(0)},${y(0)}${steps}` }),
  ]);
}

/**
 * A row for each individual, with a dot for each capture.
 * @param {Answer} answer @param {number} width @param {string} chosen @param {(name: string) => void} choose
 */
export function capturesChart({ occasions, captures }, width, chosen, choose) {
  const left = labelWidth(captures.map(([name]) => name));
  const [x, height] = [scale([0, occasions.length], [left, width - MARGIN]), captures.length * ROW + AXIS];
  const rows = captures.toSorted(([, a], [, b]) => a[0][0] - b[0][0]).map(([name, own], at) => {
    const attributes = { class: "individual", role: "button", tabindex: 0, "data-key": name, "aria-pressed": name === chosen };
    const made = shape("g", { ...attributes, "aria-label": `${name}, ${counted(own.length, "capture")}` },
      shape("rect", { x: 0, y: at * ROW, width, height: ROW }),
      text(left - 8, at * ROW + 14, short(name), "end"),
      ...own.map(([slot, station]) => shape("circle", { class: "seen", cx: x(slot + 0.5), cy: at * ROW + ROW / 2, r: 4 },
        title(`${occasions[slot]} ${station ?? ""}`))));
    made.onclick = () => choose(name);
    made.onkeydown = (event) => event.key !== "Enter" || choose(name);
    return made;
  });
  return chart("Captures of each individual", width, height, [...slotAxis(occasions.length, x, (slot) => occasions[slot], height), ...rows]);
}

/** Call `draw` again whenever the host's width changes. @param {HTMLElement} host @param {() => void} draw */
export function onResize(host, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (host.clientWidth && width !== (width = host.clientWidth)) draw();
  }).observe(host);
}
