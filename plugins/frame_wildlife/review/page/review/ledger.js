// What the page knows of every photo, and what follows from it: the queue, groups and individuals.
import { byText } from "page/common/dom.js";
import { source } from "page/source.js";

const VERDICT_ORDER = ["review", "unclear", "new", "known", null];
const SHOWN = /** @type {const} */ (["name", "verdict", "group", "encounter", "taken", "side", "view"]);

/** @param {Card} card */
export const isOpen = (card) => card.name === null;
/** @template {{taken: string | null}} T @param {T[]} cards */
export const byDate = (cards) => cards.toSorted((a, b) => byText(a.taken ?? "", b.taken ?? ""));

/** @param {Card[]} cards @param {(card: Card) => string | null | undefined} keyOf */
export function indexBy(cards, keyOf) {
  /** @type {Map<string, Card[]>} */
  const index = new Map();
  for (const card of cards) {
    const key = keyOf(card);
    if (key) index.get(key)?.push(card) ?? index.set(key, [card]);
  }
  return index;
}

class Ledger {
  /** @type {Map<string, Card>} */ cards = new Map();
  /** @type {Card[]} */ queue = [];
  /** @type {Map<string, Card[]>} */ groups = new Map();
  /** @type {Map<string, Card[]>} */ individuals = new Map();
  /** @type {Map<string, Card[]>} */ encounters = new Map();
  /** Photos whose names another tab or a command has changed since this page showed them. @type {Set<string>} */
  elsewhere = new Set();

  /** Read the cards again, and say whether any differs. @param {Card[]} own Those that this page changed. */
  async refresh(own = []) {
    const rows = await source.cards();
    const gone = new Set(rows ? this.cards.keys() : []);
    let changed = false;
    for (const [photo, path, name, taken, side, verdict, group, best, encounter, view, detail] of rows ?? []) {
      const [held, now] = [this.cards.get(photo), { photo, path, name, taken, side, verdict, group, best, encounter, view, detail }];
      if (held && held.name !== name) this.elsewhere.add(photo);
      changed ||= !held || SHOWN.some((key) => held[key] !== now[key]);
      this.cards.set(photo, Object.assign(held ?? now, now));
      gone.delete(photo);
    }
    for (const photo of gone) this.cards.delete(photo);
    for (const card of own) this.elsewhere.delete(card.photo);
    if (changed || gone.size) this.index();
    return changed || gone.size > 0;
  }

  // After a change of this page's, whose photos only the source knows.
  async refreshAsOwn() {
    const elsewhere = new Set(this.elsewhere);
    await this.refresh();
    this.elsewhere = elsewhere;
  }

  index() {
    const cards = [...this.cards.values()];
    this.individuals = indexBy(cards, (card) => card.name);
    this.groups = indexBy(cards, (card) => card.group);
    this.encounters = indexBy(cards, (card) => card.encounter);
    // A photo stays in the queue once it is decided, so that one can return to it.
    for (const card of cards) card.queued ||= source.inQueue(card);
    const together = indexBy(cards.filter((card) => card.queued), (card) => card.group ?? card.photo);
    const ranked = [...together.values()].map((members) =>
      ({ members, urgency: VERDICT_ORDER.findIndex((verdict) => members.some((card) => card.verdict === verdict)) }));
    this.queue = ranked.sort((a, b) => a.urgency - b.urgency).flatMap((each) => each.members);
  }

  /** @param {string} name */
  photosOf(name) {
    return this.individuals.get(name) ?? [];
  }

  /** Its photos, with those first whose marks are plainest. @param {string} name */
  clearestOf(name) {
    return this.photosOf(name).toSorted((a, b) => (b.detail ?? 0) - (a.detail ?? 0));
  }

  /** @param {Card} card */
  matesOf(card) {
    return (this.groups.get(card.group ?? "") ?? []).filter((each) => each !== card);
  }

  /** The names that the other photos of its group have been given. @param {Card} card */
  groupNames(card) {
    return [...new Set(this.matesOf(card).flatMap((each) => each.name || []))];
  }

  /** Its name or, while it is undecided, that of the animal that it is `known` as. @param {Card} card */
  likelyName(card) {
    return isOpen(card) && card.verdict === "known" ? this.cards.get(card.best ?? "")?.name : card.name;
  }

  /** A photo of each animal of its encounter: one that has the name, where any has. @param {Card} card */
  companionsOf(card) {
    const others = (this.encounters.get(card.encounter ?? "") ?? []).filter((each) => each !== card);
    const animals = indexBy(others, (each) => this.likelyName(each));
    return [...animals.values()].map((photos) => photos.find((each) => each.name) ?? photos[0]);
  }

  /** The group's own proposal, with a number once an animal has that. @param {Card} card */
  freshName(card) {
    let name = card.group ?? `new-${card.photo.replace(/^photo-/, "").slice(-8)}`;
    const stem = name;
    for (let number = 2; this.individuals.has(name); number++) name = `${stem}-${number}`;
    return name;
  }

  /** @param {Card} [after] */
  nextOpen(after) {
    const at = after ? this.queue.indexOf(after) : -1;
    return this.queue.find((card, index) => index > at && isOpen(card)) ?? this.queue.find(isOpen);
  }
}

export const ledger = new Ledger();
