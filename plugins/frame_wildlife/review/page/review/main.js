// Starting up, and the buttons that every page has.
import { tell } from "page/common/dialogs.js";
import { byId, say } from "page/common/dom.js";
import "page/review/groups.js";
import "page/review/individuals.js";
import "page/review/keys.js";
import { ledger } from "page/review/ledger.js";
import "page/review/queue.js";
import { act, address, isBusy, mayLeave, pages, redraw, route, show, visit } from "page/review/router.js";
import { search } from "page/review/search.js";
import { loadSteps, retrace } from "page/review/steps.js";
import { source } from "page/source.js";

const addressed = () => [...new URLSearchParams(location.hash.slice(1))].at(0);

// Coming back from another tab, or from a command.
async function catchUp() {
  if (isBusy() || !route.page) return;
  const changed = await ledger.refresh().catch(() => false);
  if (!changed || isBusy()) return;
  say("The catalogue was changed somewhere else. This page now shows that.");
  await redraw(true);
}

/** @param {() => string | Promise<string>} firstPage For an address that names none. */
export function start(firstPage) {
  for (const page of pages.keys()) byId(`to-${page}`)?.addEventListener("click", () => visit(page));
  for (const way of /** @type {const} */ (["undo", "redo"])) {
    byId(way).onclick = () => act(async () => (await mayLeave()) && retrace(way));
  }
  const keys = /** @type {HTMLTemplateElement} */ (byId("keys"));
  byId("help").onclick = () => act(() => tell("Keys", keys.content.cloneNode(true), source.advice));
  window.addEventListener("hashchange", async () => {
    if (location.hash === address()) return;
    await visit(...(addressed() ?? ["photo", ""]));
    if (location.hash !== address()) location.replace(address());
  });
  window.addEventListener("focus", catchUp);
  window.addEventListener("storage", catchUp);
  window.addEventListener("beforeunload", (event) => search.typed() && event.preventDefault());

  return act(async () => {
    await ledger.refresh();
    loadSteps();
    byId("title").textContent = source.title;
    say(source.advice);
    const first = await firstPage();
    await show(...(addressed() ?? [first, ""]));
  });
}
