// The keyboard. No letter or digit decides anything: each goes to the name box.
import { byId, say } from "page/common/dom.js";
import { compare } from "page/review/compare.js";
import { pair } from "page/review/pair.js";
import { route } from "page/review/router.js";
import { search } from "page/review/search.js";
import { source } from "page/source.js";

/** @typedef {Record<string, () => unknown>} Keys */

const FIELDS = "input:not([type=checkbox]), select";
/** @param {string} id */
const press = (id) => () => byId(id)?.click();
const PAN = 60;

/** @type {Keys} */
const EVERYWHERE = {
  "Ctrl+z": press("undo"),
  "Ctrl+Shift+z": press("redo"),
  "Ctrl+y": press("redo"),
  Backspace: () => say("To undo a decision, press Ctrl+Z."), // Some browsers would go back a page.
  "?": press("help"),
};
const MOVES = {
  ArrowLeft: press("previous"),
  ArrowRight: press("next"),
  ArrowUp: () => compare.step(compare.choices(), -1),
  ArrowDown: () => compare.step(compare.choices(), 1),
  PageUp: () => compare.step(compare.othersBeside(), -1),
  PageDown: () => compare.step(compare.othersBeside(), 1),
  "Shift+ArrowLeft": () => pair.panBy(PAN, 0),
  "Shift+ArrowRight": () => pair.panBy(-PAN, 0),
  "Shift+ArrowUp": () => pair.panBy(0, PAN),
  "Shift+ArrowDown": () => pair.panBy(0, -PAN),
  "+": press("zoom-in"),
  "-": press("zoom-out"),
};
/** @type {Keys} */
const ON_THE_DESK = {
  ...MOVES,
  Enter: press("same"),
  "Shift+Enter": press("new"),
  Delete: press("aside"),
  Escape: press("fit"),
  ".": press("show-points"),
  ",": press("show-mask"),
};
/** @type {Keys} */
const IN_THE_NAME_BOX = {
  ArrowUp: () => search.move(-1),
  ArrowDown: () => search.move(1),
  "Shift+Enter": press("new"),
  Escape: () => search.clear(),
};

/** @param {KeyboardEvent} event */
function chord({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  if ((ctrlKey || metaKey) && !altKey) return `Ctrl+${shiftKey ? "Shift+" : ""}${key.toLowerCase()}`;
  if (key.length === 1) return key; // Alt and AltGr type letters too.
  return `${altKey ? "Alt+" : ""}${shiftKey ? "Shift+" : ""}${key}`;
}

/** @param {string} key @param {Element} target */
function actionFor(key, target) {
  if (key === "Ctrl+s" && source.download) return press("download");
  if (target === search.box) return IN_THE_NAME_BOX[key];
  if (target.matches(FIELDS)) return null;
  if (route.page !== "photo") return EVERYWHERE[key];
  // Enter presses a button as usual, but on the candidate that is already shown it agrees.
  const pressable = target.matches("button, summary, input") && !target.matches(".choices [aria-current=true]");
  return key === "Enter" && pressable ? null : (EVERYWHERE[key] ?? ON_THE_DESK[key]);
}

document.addEventListener("keydown", (event) => {
  const [key, { target }] = [chord(event), event];
  if (event.repeat && event.key === "Enter") event.preventDefault(); // Or it would press buttons.
  if (event.isComposing || !(target instanceof Element) || target.closest("dialog") || !target.isConnected) return;
  const action = actionFor(key, target);
  if (action) {
    event.preventDefault();
    if (!event.repeat || key in MOVES) action();
  } else if (route.page === "photo" && /^(\S|Dead|Process|Ctrl\+v)$/u.test(key)) {
    if (!target.matches(FIELDS)) search.box.focus();
  }
});

document.addEventListener("click", (event) => {
  const pressed = event.target instanceof Element ? event.target.closest("button, summary, [type=checkbox]") : null;
  if (event.detail > 1 && pressed?.matches(".decides")) event.stopPropagation();
  // What the mouse pressed must not keep Enter for itself.
  if (event.detail && pressed && !pressed.closest("dialog")) {
    byId(route.page)?.focus({ preventScroll: true });
  }
}, true);
