// Going from page to page, and doing one thing at a time. The address holds the place, so a reload keeps it.
import { tell } from "page/common/dialogs.js";
import { byId, control, joined, messageOf } from "page/common/dom.js";
import { isOpen, ledger } from "page/review/ledger.js";

/** By the id of its element. Each page's own module adds it. @type {Map<string, Page>} */
export const pages = new Map();
/** @type {Route} */
export const route = { page: "", subject: "" };

export const address = () => `#${new URLSearchParams({ [route.page]: route.subject })}`;
export const isBusy = () => document.body.hasAttribute("data-busy");
/** @param {boolean} busy */
const setBusy = (busy) => document.body.toggleAttribute("data-busy", busy);

/**
 * Run what the user asked for, unless a change or a question is still under way.
 * `quick` work only shows something, and so need not hold back the next.
 * @param {() => unknown} work
 */
export async function act(work, { quick = false } = {}) {
  if (isBusy()) return;
  setBusy(!quick);
  try {
    await work();
  } catch (error) {
    setBusy(true);
    await tell("That was not done", messageOf(error));
    const shown = route.page === "photo" && ledger.cards.get(route.subject);
    await ledger.refresh(shown ? [shown] : []).then(() => redraw(true)).catch(() => {});
    setBusy(false);
  }
  if (!quick) setBusy(false);
}

/** `unasked` says that the page moved on by itself, so the user has yet to look. @param {string} wanted */
export async function show(wanted, wantedSubject = "", unasked = false) {
  const known = pages.has(wanted) ? wanted : "photo";
  const { page, subject } = pages.get(known)?.nearest?.(wantedSubject) ?? { page: known, subject: wantedSubject };
  const before = route.page;
  Object.assign(route, { page, subject });
  if (location.hash !== address()) location[before && before !== page ? "assign" : "replace"](address());
  for (const each of pages.keys()) {
    byId(each).hidden = each !== page;
    byId(`to-${each}`)?.setAttribute("aria-current", `${each.startsWith(page)}`);
  }
  document.body.dataset.page = page;
  if (before !== page) byId(page).focus({ preventScroll: true });
  drawProgress();
  await pages.get(page)?.draw(subject, unasked);
}

export const redraw = (unasked = false) => show(route.page, route.subject, unasked);
export const mayLeave = async () => pages.get(route.page)?.mayLeave?.() ?? true;

/** @param {string} page @param {string} [subject] */
export function visit(page, subject) {
  const asks = Boolean(control("name").value.trim());
  return act(async () => (await mayLeave()) && show(page, subject), { quick: !asks });
}

function drawProgress() {
  const { queue } = ledger;
  const [named, open] = [queue.filter((card) => card.name).length, queue.filter(isOpen).length];
  const aside = queue.length - named - open;
  Object.assign(byId("bar"), { max: queue.length || 1, value: queue.length - open });
  byId("count").textContent = joined(`${named} of ${queue.length} decided`, aside && `${aside} set aside`);
  control("to-photo").disabled = queue.length === 0 && route.page !== "photo";
}
