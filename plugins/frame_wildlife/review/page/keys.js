// The keyboard. No letter or digit decides anything: each goes to the name box.

const press = (id) => () => byId(id)?.click();
const PAN = 60;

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
const ON_THE_DESK = {
  ...MOVES,
  Enter: press("same"),
  "Shift+Enter": press("new"),
  Delete: press("aside"),
  Escape: press("fit"),
  ".": press("show-points"),
  ",": press("show-mask"),
};
const IN_THE_NAME_BOX = {
  ArrowUp: () => search.move(-1),
  ArrowDown: () => search.move(1),
  "Shift+Enter": press("new"),
  Escape: () => search.clear(),
};

function chord({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  if ((ctrlKey || metaKey) && !altKey) return `Ctrl+${shiftKey ? "Shift+" : ""}${key.toLowerCase()}`;
  if (key.length === 1) return key; // Alt and AltGr type letters too.
  return `${altKey ? "Alt+" : ""}${shiftKey ? "Shift+" : ""}${key}`;
}

function actionFor(key, target) {
  if (key === "Ctrl+s" && source.download) return press("download");
  if (target === search.box) return IN_THE_NAME_BOX[key];
  if (target.matches("input:not([type=checkbox]), select")) return null;
  if (route.page !== "photo") return EVERYWHERE[key];
  // Enter presses a button as usual, but on the candidate that is already shown it agrees.
  const pressable = target.matches("button, summary, input") && !target.matches(".choices [aria-current=true]");
  return key === "Enter" && pressable ? null : (EVERYWHERE[key] ?? ON_THE_DESK[key]);
}

document.addEventListener("keydown", (event) => {
  const key = chord(event);
  if (event.repeat && event.key === "Enter") event.preventDefault(); // Or it would press buttons.
  if (event.isComposing || event.target.closest("dialog") || !event.target.isConnected) return;
  const action = actionFor(key, event.target);
  if (action) {
    event.preventDefault();
    if (!event.repeat || key in MOVES) action();
  } else if (route.page === "photo" && /^(\S|Dead|Process|Ctrl\+v)$/u.test(key)) {
    if (!event.target.matches("input:not([type=checkbox]), select")) search.box.focus();
  }
});

document.addEventListener("click", (event) => {
  const pressed = event.target.closest("button, summary, [type=checkbox]");
  if (event.detail > 1 && pressed?.matches(".decides")) event.stopPropagation();
  // What the mouse pressed must not keep Enter for itself.
  if (event.detail && pressed && !pressed.closest("dialog")) {
    byId(route.page).focus({ preventScroll: true });
  }
}, true);
