// Questions. Each resolves to the answer, or to null if it is cancelled.
import { button, element, isReady, messageOf, setReady, settled, withAttributes } from "page/common/dom.js";

/**
 * The first choice is the one that Enter gives. `attempt` is given the answer first, and if it
 * throws, the question stays open with the reason, so that nothing need be typed again.
 * @template T
 * @param {string} question @param {Child[]} content @param {[label: string, answer: T][]} choices
 * @param {{cancel?: string | null, attempt?: (answer: T) => unknown}} [more]
 * @returns {Promise<T | null>}
 */
export function ask(question, content, choices, { cancel = "Cancel", attempt } = {}) {
  return new Promise((resolve) => {
    /** @param {T | null} answer */
    const close = (answer) => {
      dialog.close();
      dialog.remove();
      resolve(answer);
    };
    /** @param {boolean} ready */
    const allow = (ready) => answers.forEach((each) => setReady(each, ready));
    /** @param {T} answer */
    const give = async (answer) => {
      allow(false);
      try {
        if (attempt) await attempt(answer);
        close(answer);
      } catch (error) {
        Object.assign(fault, { hidden: false, textContent: messageOf(error) });
        allow(true);
      }
    };
    const fault = element("p", { className: "alert", role: "alert", hidden: true });
    /** @type {HTMLButtonElement[]} */
    const answers = choices.map(([label, answer], at) =>
      button(label, () => isReady(answers[at]) && give(answer), { className: at ? "decides" : "decides primary" }));
    const leave = cancel ? button(cancel, () => close(null), { className: "decides" }) : null;
    const dialog = element("dialog", { oncancel: (event) => event.target === dialog && close(null) },
      element("h2", {}, question),
      ...content.map((each) => (typeof each === "string" && each ? element("p", {}, each) : each)),
      fault,
      element("div", { className: "row answers" }, leave, ...answers.toReversed()));
    dialog.onkeydown = (event) => {
      const typing = event.target instanceof HTMLInputElement && !event.defaultPrevented;
      if (event.key !== "Enter" || event.isComposing || !typing) return;
      event.preventDefault();
      answers[0]?.click();
    };
    allow(false);
    settled().then(() => allow(true));
    document.body.append(withAttributes(dialog, { "aria-label": question }));
    dialog.showModal();
    const field = /** @type {HTMLInputElement | null} */ (dialog.querySelector("input[type=text]"));
    (field ?? answers[0] ?? leave)?.focus();
    field?.select();
  });
}

/** @param {string} heading @param {...Child} content @returns {Promise<null>} */
export const tell = (heading, ...content) => ask(heading, content, [], { cancel: "Close" }).then(() => null);
