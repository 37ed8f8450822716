// What the buttons of the queue mean. A typed name is always used, or asked about.
import { ask } from "page/common/dialogs.js";
import { byId, counted, isReady, say } from "page/common/dom.js";
import { nameTogether, record, strangersName } from "page/review/changes.js";
import { compare } from "page/review/compare.js";
import { isOpen, ledger } from "page/review/ledger.js";
import { existing, settleName } from "page/review/names.js";
import { act, isBusy, mayLeave, redraw, route, show } from "page/review/router.js";
import { search } from "page/review/search.js";
import { fileName } from "page/review/tiles.js";

/** @param {string} id Of its button. @param {(card: Card) => unknown} work */
function decide(id, work) {
  const { card } = compare;
  if (!card) return;
  if (isReady(byId(id))) act(() => work(card));
  else if (!isBusy()) say("Look at this photo first, then decide.");
}

/** @param {Card} card */
async function sameAnimal(card) {
  const [{ beside }, animal] = [compare, compare.nameBeside()];
  const typed = search.typed();
  if (typed && animal && existing(typed) !== animal) {
    const question = `You typed ${typed}, but ${animal} is beside it`;
    const chosen = await ask(question, [], [[`Name it ${typed}`, "typed"], [`Name it ${animal}`, "beside"]]);
    return chosen && (chosen === "typed" ? typedName(card) : give(card, animal));
  }
  if (!beside) return typed ? typedName(card) : say("Choose a candidate first, or find an animal by name.");
  if (animal) return give(card, animal);
  // Two unnamed photos of one animal: its name goes to both, and to both their groups.
  const joining = [beside, ...ledger.matesOf(beside).filter(isOpen)];
  const name = typed ? await settleName(typed) : card.name || ledger.freshName(card);
  return name && give(card, name, { joining, proposed: !typed && !card.name });
}

/** @param {Card} card */
async function newAnimal(card) {
  if (search.typed()) return typedName(card, { isNew: true });
  const chosen = await strangersName(card);
  return chosen && give(card, chosen.name, chosen);
}

/** @param {Card} card @param {{isNew?: boolean, stay?: boolean}} [options] */
async function typedName(card, options) {
  const name = await settleName(search.typed(), options);
  return name ? give(card, name, options) : false;
}

/** @param {Card} card */
async function setAside(card) {
  if (search.typed()) {
    const question = `You typed ${search.typed()}`;
    const chosen = await ask(question, [], [[`Name it ${search.typed()}`, "name"], ["Set it aside", "aside"]]);
    if (chosen !== "aside") return chosen && typedName(card);
  }
  if (await record(new Map([[card, ""]]), `set ${fileName(card)} aside`)) await moveOn(card);
}

/**
 * Name the photo on the desk and, once the user has seen them, the undecided photos of its group.
 * @param {Card} card @param {string} name @param {{joining?: Card[], proposed?: boolean, stay?: boolean}} [options]
 */
async function give(card, name, { joining = [], proposed = false, stay = false } = {}) {
  const mates = card.name === null ? ledger.matesOf(card).filter(isOpen) : [];
  const cards = [...new Set([card, ...mates, ...joining])];
  const ticked = new Set(cards.filter((each) => !mates.includes(each) || compare.ticked.has(each)));
  if (!(await nameTogether(cards, ticked, name, proposed))) return false;
  if (stay) search.clear();
  else await moveOn(card);
  return true;
}

/** @param {Card} card */
async function moveOn(card) {
  search.clear();
  const next = ledger.nextOpen(card);
  await show("photo", (next ?? card).photo, true);
  if (!next) say(`${byId("status").textContent} Nothing is left to decide.`);
}

// Before anything that would lose a typed name. It resolves to whether to go on.
export async function keepTypedName() {
  const [typed, { card }] = [search.typed(), compare];
  if (!typed || !card) return true;
  const question = `You typed ${typed} for ${fileName(card)}`;
  const chosen = await ask(question, [], [[`Name it ${typed}`, "name"], ["Discard the name", "discard"]], { cancel: "Stay" });
  if (chosen === "name") return typedName(card, { stay: true });
  if (chosen) search.clear();
  return Boolean(chosen);
}

/**
 * What `identify` or `group` proposed for a photo, unless the user's own decisions speak against it.
 * Once part of a group is named, the rest may be that animal or another, and only a look can tell.
 * @param {Card} card
 */
function proposal(card) {
  if (card.verdict !== "new") return ledger.likelyName(card);
  return ledger.groupNames(card).length ? null : ledger.freshName(card);
}

async function acceptVerdicts() {
  const open = ledger.queue.filter(isOpen);
  /** @type {Map<Card, string>} */
  const names = new Map();
  for (const card of open) {
    const name = proposal(card);
    if (name) names.set(card, name);
  }
  if (names.size === 0) return say("No verdict is left to accept: any undecided photo needs a look.");
  const strangers = [...names.values()].filter((name) => !ledger.individuals.has(name));
  const aside = ledger.queue.filter((card) => card.name === "").length;
  const unclear = open.filter((card) => card.verdict === "unclear").length;
  const lines = [
    `${names.size - strangers.length} go to animals in the catalogue, and ${strangers.length} to`
      + ` ${counted(new Set(strangers).size, "new animal")}. One Undo takes them all back.`,
    `Left as they are: ${open.length - names.size - unclear} doubtful, ${unclear} unclear, and ${aside} set aside.`,
  ];
  const count = counted(names.size, "photo");
  if (!(await ask(`Name ${count} without looking at them?`, lines, [[`Name ${count}`, true]]))) return;
  if (!(await record(names, `accepted the verdicts on ${count}`))) return;
  const { card } = compare;
  await (route.page === "photo" && card && names.has(card) ? moveOn(card) : redraw(true));
}

byId("accept").onclick = () => act(async () => (await mayLeave()) && acceptVerdicts());
byId("same").onclick = () => decide("same", sameAnimal);
byId("new").onclick = () => decide("new", newAnimal);
byId("aside").onclick = () => decide("aside", setAside);
byId("naming").onsubmit = (event) => {
  event.preventDefault();
  const { card } = compare;
  if (search.chosen >= 0) search.pick(search.found[search.chosen]);
  else if (search.typed() && card) act(() => typedName(card));
};
