// A whole frame, on which a box is drawn or corrected, and from which anything else is mended.
import { ask } from "page/common/dialogs.js";
import { byId, clamp, element, joined, labelled, span } from "page/common/dom.js";
import { get } from "page/common/session.js";
import { compare } from "page/review/compare.js";
import { act, mayLeave } from "page/review/router.js";
import { fileName } from "page/review/tiles.js";
import { changeDetails, mend, moveFrames } from "page/study/mending.js";

const EDGES = ["Left", "Top", "Width", "Height"];

/** @param {HTMLElement} marker @param {Box} box */
function place(marker, box) {
  EDGES.forEach((edge, at) => marker.style.setProperty(edge.toLowerCase(), `${100 * box[at]}%`));
  return marker;
}

/** A box is drawn by dragging, or typed in percent of the sides. @param {WholeFrame} frame @param {string} photo */
function drawingBoard(frame, photo) {
  const drawn = element("span", { className: "box drawn", hidden: true });
  const held = frame.boxes.map((each) => place(span(each.photo === photo ? "box own" : "box", span("", each.name)), each.box));
  const board = element("div", { className: "board" }, element("img", { src: frame.uri, alt: frame.path, draggable: false }), ...held, drawn);
  const fields = EDGES.map(() => element("input", { type: "number", min: "0", max: "100", step: "any" }));
  const box = () => /** @type {Box} */ (fields.map((each) => each.valueAsNumber / 100));
  const show = () => (place(drawn, box()).hidden = box().some(Number.isNaN));

  /** @param {PointerEvent} event */
  const within = (event) => {
    const { left, top, width, height } = board.getBoundingClientRect();
    return [clamp((event.clientX - left) / width, 0, 1), clamp((event.clientY - top) / height, 0, 1)];
  };
  board.onpointerdown = (down) => {
    if (down.button || frame.fault) return;
    const [x, y] = within(down);
    board.setPointerCapture(down.pointerId);
    board.onpointermove = (move) => {
      const [toX, toY] = within(move);
      const [left, top, right, bottom] = [Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY)]
        .map((share) => Math.round(1000 * share));
      [left, top, right - left, bottom - top].forEach((each, at) => (fields[at].valueAsNumber = each / 10));
      show();
    };
  };
  board.onpointerup = board.onpointercancel = () => (board.onpointermove = null);
  for (const each of fields) each.oninput = show;
  const typed = element("div", { className: "row edges" }, ...fields.map((each, at) => labelled(`${EDGES[at]} %`, each)));
  return { board, typed, box };
}

/** @param {string} photo */
export async function openFrame(photo) {
  /** @type {WholeFrame} */
  const frame = await get(`photos/${encodeURIComponent(photo)}/frame`);
  const own = { photo, path: frame.path, taken: frame.taken || null };
  const { board, typed, box } = drawingBoard(frame, photo);
  const drawable = !frame.fault && frame.pile !== "removed";

  /** @type {[string, "box" | "beside" | "details" | "remove" | "restore"][]} */
  const choices = [];
  if (drawable) choices.push([frame.pile ? "It is an animal" : "Use this box", "box"]);
  if (drawable && !frame.pile) choices.push(["Add as another animal", "beside"]);
  choices.push(["Date, side or station…", "details"], frame.pile === "removed" ? ["Restore", "restore"] : ["Remove", "remove"]);

  /** @param {string} answer */
  const attempt = async (answer) => {
    if (answer !== "box" && answer !== "beside") return;
    if (box().some(Number.isNaN)) throw new Error("First drag a box around the animal.");
    const summary = `${answer === "box" ? "drew a box in" : "added an animal to"} ${fileName(own)}, to be matched under Cards`;
    await mend(summary, { kind: "box", photo, box: box(), beside: answer === "beside" });
  };
  const about = joined(frame.station, frame.taken, frame.fault || (drawable && "Drag to draw a box around an animal."));
  const chosen = await ask(frame.path, [about, board, drawable && typed], choices, { cancel: "Close", attempt });
  if (chosen === "details") await changeDetails([own]);
  if (chosen === "remove" || chosen === "restore") await moveFrames(chosen, [own]);
}

byId("mend").onclick = () => act(async () => (await mayLeave()) && compare.card && openFrame(compare.card.photo));
