// The list of individuals, and the page of each: rename, merge and split.
import { ask, tell } from "page/common/dialogs.js";
import { byId, byText, control, counted, joined } from "page/common/dom.js";
import { announce, record } from "page/review/changes.js";
import { byDate, ledger } from "page/review/ledger.js";
import { allNames, askName, existing, namesLike, settleName, tidy } from "page/review/names.js";
import { act, pages, redraw, route, show, visit } from "page/review/router.js";
import { takeStep } from "page/review/steps.js";
import {
  Gallery, countAndDates, dateRange, fileName, samples, tellingFolders, tickable, tile, whenAndSide,
} from "page/review/tiles.js";
import { source } from "page/source.js";

/** @type {Gallery<string>} */
const individualsGallery = new Gallery(byId("individual-list"), 36);
/** @type {Gallery<Card>} */
const photosGallery = new Gallery(byId("individual-photos"), 36);
/** @type {Set<Card>} */
const picked = new Set();

function drawIndividuals() {
  const typed = tidy(control("find-name").value);
  const names = typed ? namesLike(typed) : allNames().sort(byText);
  individualsGallery.show({
    subject: typed,
    heading: counted(names.length, "individual"),
    items: names,
    draw: (name) => {
      const photos = ledger.clearestOf(name);
      const lines = [name, counted(photos.length, "photo"), dateRange(photos)];
      return Object.assign(tile(photos[0], lines, () => visit("individual", name)), { title: name });
    },
  });
}

/** @param {string} name */
function drawIndividual(name) {
  const photos = byDate(ledger.photosOf(name));
  const enable = () => (control("split").disabled = control("unname").disabled = picked.size === 0);
  for (const card of picked) if (!photos.includes(card)) picked.delete(card);
  enable();
  byId("individual-name").textContent = name;
  photosGallery.show({
    subject: name,
    heading: countAndDates(photos),
    items: photos,
    draw: (card) => {
      const lines = [whenAndSide(card) || "no date", fileName(card), tellingFolders(card)];
      return tickable(tile(card, lines, () => visit("photo", card.photo)), card, picked, enable);
    },
  });
}

async function renameIndividual() {
  const old = route.subject;
  const typed = await askName(`Rename ${old}`, "All its photos take the new name.", old, "Rename");
  if (typed === null || typed === old) return;
  const name = existing(typed) ?? (await settleName(typed, { isNew: true, own: old }));
  if (!name) return;
  if (ledger.individuals.has(name)) await mergeInto(old, name);
  else await replaceName("rename", old, name, `renamed ${old} to ${name}`);
}

async function mergeIndividual() {
  const old = route.subject;
  const typed = await askName(`Merge ${old} into…`, "Which animal is it? That name is kept.", "", "Compare");
  if (!typed) return;
  const kept = existing(typed) ?? namesLike(typed).find((name) => name !== old);
  if (kept && kept !== old) await mergeInto(old, kept);
  else await tell(`No other animal is called ${typed}`);
}

/** @param {string} old @param {string} kept */
export async function mergeInto(old, kept) {
  const rows = [old, kept].flatMap((name) => [joined(name, countAndDates(ledger.photosOf(name))), samples(name)]);
  if (await ask(`Are ${old} and ${kept} one animal?`, rows, [[`Merge into ${kept}`, true]])) {
    await replaceName("merge", old, kept, `merged ${old} into ${kept}`);
  }
}

/** @param {"rename" | "merge"} kind @param {string} old @param {string} name @param {string} summary */
async function replaceName(kind, old, name, summary) {
  const [cards, { rename }] = [ledger.photosOf(old), source];
  if (!rename) return;
  await takeStep(summary, () => rename(kind, old, name), { photo: cards[0].photo, before: old, after: name });
  await announce(summary, cards);
  await (route.page === "individual" ? show("individual", cards[0].name ?? "") : redraw());
}

async function splitIndividual() {
  const [old, cards] = [route.subject, [...picked]];
  const count = counted(cards.length, "photo");
  const explanation = "Give them a new name, or that of another animal.";
  const typed = await askName(`Split ${count} off ${old}`, explanation, ledger.freshName(cards[0]), "Split");
  const name = typed === null ? null : await settleName(typed, { isNew: true });
  if (name) await movePicked(name, `split ${count} off ${old} as ${name}`);
}

/** @param {string} name @param {string} summary */
async function movePicked(name, summary) {
  if (await record(new Map([...picked].map((card) => [card, name])), summary)) await redraw();
}

pages.set("individuals", { draw: drawIndividuals });
pages.set("individual", {
  draw: drawIndividual,
  nearest: (name) => (ledger.individuals.has(name) ? { page: "individual", subject: name } : { page: "individuals", subject: "" }),
});
byId("find-name").oninput = drawIndividuals;
byId("rename")?.addEventListener("click", () => act(renameIndividual));
byId("merge")?.addEventListener("click", () => act(mergeIndividual));
byId("split").onclick = () => act(splitIndividual);
byId("unname").onclick = () =>
  act(() => movePicked("", `set ${counted(picked.size, "photo")} of ${route.subject} aside`));
