// Giving names. No change replaces a name that this page has not shown.
import { ask } from "page/common/dialogs.js";
import { counted, element, say } from "page/common/dom.js";
import { isOpen, ledger } from "page/review/ledger.js";
import { nameField, settleName, tidy } from "page/review/names.js";
import { route } from "page/review/router.js";
import { takeStep } from "page/review/steps.js";
import { Gallery, fileName, samples, tickable, tile, whenAndSide } from "page/review/tiles.js";
import { source } from "page/source.js";

/** It resolves to whether they were recorded. @param {Map<Card, string>} names @param {string} summary */
export async function record(names, summary) {
  const changed = [...names].filter(([card, name]) => card.name !== name);
  if (changed.length === 0) return true;
  const cards = changed.map(([card]) => card);
  const contested = cards.filter((card) => ledger.elsewhere.has(card.photo) && !isOpen(card));
  if (contested.length) {
    const lines = contested.slice(0, 5).map((card) => `${card.path} is now ${card.name || "set aside"}.`);
    const question = `${counted(contested.length, "photo")} had a decision somewhere else meanwhile`;
    if (!(await ask(question, lines, [["Replace it with mine", true]]))) return false;
  }
  const given = changed.filter(([, name]) => name);
  const send = () => source.name({
    summary,
    names: Object.fromEntries(changed.map(([card, name]) => [card.photo, name])),
    expected: Object.fromEntries(cards.map((card) => [card.photo, card.name])),
    known: Object.fromEntries(given.map(([, name]) => [name, ledger.individuals.has(name)])),
  });
  await takeStep(summary, send, { photo: cards[0].photo, before: cards[0].name, after: changed[0][1] });
  for (const [card, name] of changed) card.name = name;
  ledger.index();
  await announce(summary, cards);
  return true;
}

/** @param {string} summary @param {Card[]} cards */
export async function announce(summary, cards) {
  say(`${source.saved}: ${summary}.`);
  await ledger.refresh(cards).catch(() => {}); // It is saved, whatever has become of the app since.
}

/**
 * A fresh name, unless the user says that it is an animal that others of its group are named as.
 * @param {Card} card @param {string[]} [leads] Those names, where it is not its proposed group that counts.
 */
export async function strangersName(card, leads) {
  const fresh = { name: ledger.freshName(card), proposed: true };
  const names = (leads ?? (isOpen(card) ? ledger.groupNames(card) : [])).slice(0, 3);
  if (names.length === 0) return fresh;
  /** @type {[string, typeof fresh][]} */
  const choices = names.map((name) => [`It is ${name}`, { name, proposed: false }]);
  const question = `${leads ? "Some of these photos match" : "Other photos of its group are named"} ${names.join(" and ")}`;
  return ask(question, leads ? names.map(samples) : [], [...choices, ["It is another animal", fresh]]);
}

/**
 * Those that are left out are set aside, so that Accept does not put them back into the group.
 * With null for `leftOut` they stay undecided, as another animal of an encounter should.
 * @param {Card[]} cards @param {Set<Card>} ticked @param {string} name @param {boolean} proposed @param {"" | null} leftOut
 */
export async function nameTogether(cards, ticked, name, proposed, leftOut = "") {
  if (cards.length > 1 || route.page !== "photo") {
    const answer = await askPhotos(cards, ticked, name, proposed, leftOut === null ? "stay undecided" : "be set aside");
    if (!answer) return false;
    if (answer.alone) [cards, ticked] = [[cards[0]], new Set([cards[0]])];
    if (proposed && answer.name !== name) name = (await settleName(answer.name, { isNew: true })) ?? "";
    if (!name) return false;
  }
  const what = ticked.size === 1 ? fileName([...ticked][0]) : counted(ticked.size, "photo");
  const decided = leftOut === null ? [...ticked] : cards;
  const names = new Map(decided.map((each) => [each, ticked.has(each) ? name : each.name || ""]));
  return record(names, `named ${what} ${name}`);
}

/**
 * Show photos that are about to get one name, so that any can be left out. The name can be edited
 * if it is `proposed`, and the set `ticked` is changed in place.
 * @param {Card[]} cards @param {Set<Card>} ticked @param {string} name @param {boolean} proposed @param {string} fate
 */
async function askPhotos(cards, ticked, name, proposed, fate) {
  const [host, tally] = [element("section", { className: "large" }), element("p")];
  const count = () => {
    const out = cards.length - ticked.size;
    tally.textContent = `${counted(ticked.size, "photo")} will be named.`
      + (out ? ` ${out} left out will ${fate}.` : " Untick any that does not belong.");
  };
  /** @param {Card} card @returns {HTMLElement} */
  const draw = (card) => {
    const toggle = () => made.querySelector("input")?.click();
    /** @type {HTMLElement} */
    const made = tickable(tile(card, [fileName(card), whenAndSide(card)], toggle), card, ticked, count);
    return made;
  };
  /** @type {Gallery<Card>} */ (new Gallery(host, 60)).show({ heading: "", items: cards, draw });
  count();
  const { field, label } = nameField(name);
  const question = proposed ? "Are these one animal?" : `Are these all ${name}?`;
  /** @type {[string, string][]} */
  const choices = [["Name the ticked photos", "ticked"]];
  if (route.page === "photo") choices.push(["Only this photo", "one"]);
  const answer = await ask(question, [host, tally, proposed && label], choices);
  return answer ? { name: tidy(field.value), alone: answer === "one" } : null;
}
