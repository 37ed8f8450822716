// Going from page to page, and starting up. The address holds the place, so a reload keeps it.

const PAGES = {
  photo: (photo, unasked) => compare.open(ledger.cards.get(photo), unasked),
  groups: drawGroups,
  individuals: drawIndividuals,
  individual: drawIndividual,
};
const route = { page: null, subject: "" };
const address = ({ page, subject }) => `#${new URLSearchParams({ [page]: subject })}`;

// What is not there, or no longer, gives way to the nearest thing that is.
function nearest(page, subject = "") {
  if (page === "individual" && !ledger.individuals.has(subject)) return ["individuals", ""];
  if (page !== "photo" && Object.hasOwn(PAGES, page)) return [page, subject];
  const card = ledger.cards.get(subject) ?? compare.card ?? ledger.nextOpen() ?? ledger.queue[0];
  return card ? ["photo", card.photo] : ["individuals", ""];
}

async function show(wantedPage, wantedSubject, unasked = false) {
  const [page, subject] = nearest(wantedPage, wantedSubject);
  const before = route.page;
  Object.assign(route, { page, subject });
  if (location.hash !== address(route)) {
    location[before && before !== page ? "assign" : "replace"](address(route));
  }
  for (const each of Object.keys(PAGES)) {
    byId(each).hidden = each !== page;
    byId(`to-${each}`)?.setAttribute("aria-current", each.startsWith(page));
  }
  document.body.dataset.page = page;
  if (before !== page) byId(page).focus({ preventScroll: true });
  drawProgress();
  await PAGES[page](subject, unasked);
}

const redraw = (unasked) => show(route.page, route.subject, unasked);

function visit(page, subject) {
  const asks = Boolean(search.typed());
  return act(async () => (await mayLeave()) && show(page, subject), { quick: !asks });
}

function drawProgress() {
  const { queue } = ledger;
  const [named, open] = [queue.filter((card) => card.name).length, queue.filter(isOpen).length];
  const aside = queue.length - named - open;
  Object.assign(byId("bar"), { max: queue.length || 1, value: queue.length - open });
  byId("count").textContent = joined(`${named} of ${queue.length} decided`, aside && `${aside} set aside`);
  byId("to-photo").disabled = queue.length === 0 && !compare.card;
}

function addressed() {
  return [...new URLSearchParams(location.hash.slice(1))][0] ?? ["photo"];
}

// Coming back from another tab, or from a command.
async function catchUp() {
  if (busy || !route.page) return;
  const changed = await ledger.refresh().catch(() => false);
  if (!changed || busy) return;
  say("The catalogue was changed somewhere else. This page now shows that.");
  await redraw(true);
}

for (const page of ["photo", "groups", "individuals"]) byId(`to-${page}`).onclick = () => visit(page);
for (const way of Object.keys(WAYS)) byId(way).onclick = () => act(async () => (await mayLeave()) && retrace(way));
byId("accept").onclick = () => act(async () => (await mayLeave()) && acceptVerdicts());
byId("help").onclick = () => act(() => tell("Keys", byId("keys").content.cloneNode(true), source.advice));
byId("download")?.addEventListener("click", () => act(async () => {
  if (!(await mayLeave())) return;
  say(`Downloaded ${counted(source.download(), "decision")}. Give the file to frame confirm.`);
  await redraw();
}));
window.addEventListener("hashchange", async () => {
  if (location.hash === address(route)) return;
  await visit(...addressed());
  if (location.hash !== address(route)) location.replace(address(route));
});
window.addEventListener("focus", catchUp);
window.addEventListener("storage", catchUp);
window.addEventListener("beforeunload", (event) => search.typed() && event.preventDefault());

act(async () => {
  await ledger.refresh();
  steps.load();
  byId("title").textContent = source.title;
  say(source.advice);
  await show(...addressed());
});
