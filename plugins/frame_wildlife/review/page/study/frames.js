// Every photo and empty frame of the study, to be looked through and mended, one or many at a time.
import { byId, byText, control, counted, fill, joined, options } from "page/common/dom.js";
import { get } from "page/common/session.js";
import { byDate, ledger } from "page/review/ledger.js";
import { act, pages, visit } from "page/review/router.js";
import { Gallery, fileName, tickable, tile } from "page/review/tiles.js";
import { openFrame } from "page/study/boxes.js";
import { changeDetails, moveFrames, shiftClock } from "page/study/mending.js";

const NO_STATION = "\n"; // No name can be this.
/** @type {Gallery<Frame>} */
const gallery = new Gallery(byId("frame-list"), 48);
/** @type {Frame[]} */
let frames = [];
/** Only those that are listed. @type {Set<Frame>} */
let ticked = new Set();
/** @type {Frame | undefined} */
let lastTicked;

/** @param {string} station The one to list, or "" for all. */
async function load(station) {
  /** @type {{frames: FrameRow[]}} */
  const { frames: rows } = await get("sheets/frames");
  const kept = new Set([...ticked].map((each) => each.photo));
  frames = byDate(rows.map(([photo, path, taken, station, side, name, pile]) =>
    ({ photo, path, taken, station, side, name, pile, view: ledger.cards.get(photo)?.view })));
  ticked = new Set(frames.filter((each) => kept.has(each.photo)));

  const names = [...new Set(frames.map((each) => each.station ?? NO_STATION))].sort(byText);
  fill(byId("frame-station"), ...options([["", "All stations"]]),
    ...options(names.map((name) => [name, name === NO_STATION ? "No station" : name])));
  control("frame-station").value = names.includes(station) ? station : "";
  draw();
}

function listed() {
  const [pile, station, text] = ["frame-pile", "frame-station", "frame-text"].map((id) => control(id).value);
  const wanted = text.trim().toLowerCase();
  return frames.filter((each) => (pile === "all" ? each.pile !== "removed" : each.pile === pile)
    && (!station || (each.station ?? NO_STATION) === station)
    && (!wanted || joined(each.path, each.taken ?? "no date", each.name).toLowerCase().includes(wanted)));
}

function draw() {
  const items = listed();
  ticked = new Set(items.filter((each) => ticked.has(each)));
  /** With Shift, a tick reaches back to the one before. @param {Frame} frame @param {MouseEvent} event */
  const tick = (frame, { shiftKey }) => {
    const [from, to] = [items.findIndex((each) => each === lastTicked), items.indexOf(frame)].sort((a, b) => a - b);
    lastTicked = frame;
    if (!shiftKey || from < 0) return drawTicked();
    for (const each of items.slice(from, to + 1)) ticked.add(each);
    draw();
  };
  gallery.show({
    subject: ["frame-pile", "frame-station", "frame-text"].map((id) => control(id).value).join(),
    heading: counted(items.length, "photo"),
    items,
    draw: (frame) => {
      const lines = [fileName(frame), frame.taken?.slice(0, 16) ?? "no date", joined(frame.station, frame.name, frame.side, frame.pile)];
      const made = tile(frame, lines, () => act(() => openFrame(frame.photo)));
      return tickable(made, frame, ticked, (event) => tick(frame, event));
    },
  });
  drawTicked();
}

function drawTicked() {
  byId("tick-all").textContent = ticked.size ? `Untick ${ticked.size.toLocaleString("en")}` : "Tick all";
  byId("remove").textContent = control("frame-pile").value === "removed" ? "Restore" : "Remove";
  for (const id of ["change", "shift", "remove"]) control(id).disabled = ticked.size === 0;
}

const picked = () => byDate([...ticked]);

pages.set("frames", { draw: load });
byId("frame-pile").onchange = byId("frame-text").oninput = draw;
byId("frame-station").onchange = () => visit("frames", control("frame-station").value);
byId("tick-all").onclick = () => {
  ticked = new Set(ticked.size ? [] : listed());
  draw();
};
byId("change").onclick = () => act(() => changeDetails(picked()));
byId("shift").onclick = () => act(() => shiftClock(picked()));
byId("remove").onclick = () => act(() => moveFrames(control("frame-pile").value === "removed" ? "restore" : "remove", picked()));
