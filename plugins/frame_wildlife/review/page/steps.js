// Undo and redo. They reach only this tab's own decisions, which it keeps through a reload.

const MOST_STEPS_KEPT = 1000;

const steps = {
  // What each button can still do, the next last. A step holds the name of one of its photos
  // `before` and `after` it, for the source to check.
  undo: [],
  redo: [],

  // Where the browser forbids storage, the lists last until a reload.
  load() {
    try {
      Object.assign(this, JSON.parse(sessionStorage.getItem(source.key)));
    } catch {}
  },

  save() {
    const [undo, redo] = [this.undo, this.redo].map((list) => list.slice(-MOST_STEPS_KEPT));
    try {
      sessionStorage.setItem(source.key, JSON.stringify({ undo, redo }));
    } catch {}
  },

  // It is listed before it is sent: were the answer lost, Undo would take the one before it.
  async take(summary, { photo, name: before }, after, send) {
    const step = { summary, photo, before, after, route: { ...route } };
    this.undo.push(step);
    this.save();
    try {
      step.action = await send();
      this.redo = [];
    } catch (error) {
      if (!error.unanswered) this.undo.pop();
      throw error;
    } finally {
      this.save();
    }
  },
};

const WAYS = {
  undo: { done: "Undone", from: "after", back: "redo" },
  redo: { done: "Redone", from: "before", back: "undo" },
};

async function retrace(way) {
  const { done, from, back } = WAYS[way];
  await ledger.refresh();
  const neverArrived = (step) => step && !step.action && ledger.cards.get(step.photo)?.name === step.before;
  while (neverArrived(steps.undo.at(-1))) steps.undo.pop();
  const step = steps[way].at(-1);
  if (!step) return say(`This tab has no decision to ${way}.`);
  try {
    const { action, photo, [from]: expected } = step;
    if (!action) throw new Error("The app's answer to it was lost. Use frame undo, or decide again.");
    step.action = (await source[way]({ action, photo, expected })) ?? action;
  } catch (error) {
    if (error.unanswered) throw error;
    return refuse(way, error.message);
  }
  steps[back].push(steps[way].pop());
  steps.save();
  await ledger.refreshAsOwn();
  const { page, subject } = step.route;
  const renamed = page === "individual" && !ledger.individuals.has(subject);
  await show(page, renamed ? step.after : subject, true);
  say(`${done}: ${step.summary}.`);
}

// The step stays, since what is in its way may yet be undone. Only the user can pass over it.
async function refuse(way, reason) {
  const question = `Cannot ${way}: ${steps[way].at(-1).summary}`;
  const advice = `Skipping it changes nothing, and lets you ${way} this tab's other decisions.`;
  await redraw(true);
  if (!(await ask(question, [reason, advice], [["Close", false], ["Skip it", true]], null))) return;
  say(`Skipped: ${steps[way].pop().summary}.`);
  steps.save();
}
