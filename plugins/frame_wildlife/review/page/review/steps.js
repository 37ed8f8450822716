// Undo and redo. They reach only this tab's own decisions, which it keeps through a reload.
import { ask } from "page/common/dialogs.js";
import { messageOf, say } from "page/common/dom.js";
import { Unanswered } from "page/common/unanswered.js";
import { ledger } from "page/review/ledger.js";
import { redraw, route, show } from "page/review/router.js";
import { source } from "page/source.js";

const MOST_STEPS_KEPT = 1000;
const WAYS = /** @type {const} */ ({
  undo: { done: "Undone", from: "after", back: "redo" },
  redo: { done: "Redone", from: "before", back: "undo" },
});

/** What each button can still do, the next last. @type {{undo: Step[], redo: Step[]}} */
const steps = { undo: [], redo: [] };

// Where the browser forbids storage, the lists last until a reload.
export function loadSteps() {
  try {
    Object.assign(steps, JSON.parse(sessionStorage.getItem(source.key) ?? "{}"));
  } catch {}
}

function save() {
  const [undo, redo] = [steps.undo, steps.redo].map((list) => list.slice(-MOST_STEPS_KEPT));
  try {
    sessionStorage.setItem(source.key, JSON.stringify({ undo, redo }));
  } catch {}
}

/**
 * It is listed before it is sent: were the answer lost, Undo would take the one before it.
 * It resolves to whether anything changed.
 * @param {string} summary @param {() => Promise<Done>} send @param {Witness} [witness]
 */
export async function takeStep(summary, send, witness) {
  /** @type {Step} */
  const step = { summary, witness, route: { ...route } };
  steps.undo.push(step);
  save();
  try {
    Object.assign(step, await send());
    if (step.action) steps.redo = [];
    else steps.undo.pop();
    return Boolean(step.action);
  } catch (error) {
    if (!(error instanceof Unanswered)) steps.undo.pop();
    throw error;
  } finally {
    save();
  }
}

/** Undo an action of any time or tab, which Redo can then bring back. @param {string} summary @param {Done} done */
export async function undoAction(summary, done) {
  await source.undo(done);
  steps.undo = steps.undo.filter((each) => each.action !== done.action);
  steps.redo.push({ summary, ...done, route: { ...route } });
  save();
  await ledger.refreshAsOwn();
  say(`Undone: ${summary}.`);
}

/** @param {Step} [step] */
const neverArrived = (step) =>
  step?.witness && !step.action && ledger.cards.get(step.witness.photo)?.name === step.witness.before;

/** @param {"undo" | "redo"} way */
export async function retrace(way) {
  const { done, from, back } = WAYS[way];
  await ledger.refresh();
  while (neverArrived(steps.undo.at(-1))) steps.undo.pop();
  const step = steps[way].at(-1);
  if (!step) return say(`This tab has no decision to ${way}.`);
  const { action, mark, witness, route: { page, subject } } = step;
  try {
    if (!action) throw new Error("The app's answer to it was lost. Undo it under Cards, or decide again.");
    step.action = (await source[way]({ action, mark, photo: witness?.photo, expected: witness?.[from] })).action ?? action;
  } catch (error) {
    if (error instanceof Unanswered) throw error;
    return refuse(way, step, messageOf(error));
  }
  steps[way].pop();
  steps[back].push(step);
  save();
  await ledger.refreshAsOwn();
  const renamed = page === "individual" && !ledger.individuals.has(subject);
  await show(page, renamed ? witness?.after ?? "" : subject, true);
  say(`${done}: ${step.summary}.`);
}

/**
 * The step stays, since what is in its way may yet be undone. Only the user can pass over it.
 * @param {"undo" | "redo"} way @param {Step} step @param {string} reason
 */
async function refuse(way, step, reason) {
  const advice = `Skipping it changes nothing, and lets you ${way} this tab's other decisions.`;
  await redraw(true);
  const question = `Cannot ${way}: ${step.summary}`;
  if (!(await ask(question, [reason, advice], [["Close", false], ["Skip it", true]], { cancel: null }))) return;
  steps[way].pop();
  say(`Skipped: ${step.summary}.`);
  save();
}
