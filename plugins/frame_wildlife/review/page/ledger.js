// What the page knows of every photo, and what follows from it: the queue, groups and individuals.
// A card's name is null while it is undecided, and "" once it has been set aside on purpose.

const VERDICT_ORDER = ["review", "unclear", "new", "known", null];
const isOpen = (card) => card.name === null;
const byText = new Intl.Collator(undefined, { numeric: true }).compare;
const byDate = (cards) => cards.toSorted((a, b) => byText(a.taken ?? "", b.taken ?? ""));

function indexBy(cards, keyOf) {
  const index = new Map();
  for (const card of cards) {
    const key = keyOf(card);
    if (key) index.get(key)?.push(card) ?? index.set(key, [card]);
  }
  return index;
}

const ledger = {
  cards: new Map(),
  queue: [],
  groups: new Map(),
  individuals: new Map(),
  encounters: new Map(),
  // Photos whose names another tab or a command has changed since this page showed them.
  elsewhere: new Set(),

  // Read the cards again, and say whether any differs. `own` are those that this page changed.
  async refresh(own = []) {
    const rows = await source.cards();
    let changed = false;
    for (const [photo, path, name, taken, side, verdict, group, best, encounter] of rows ?? []) {
      const card = this.cards.get(photo) ?? { name };
      if (card.name !== name) this.elsewhere.add(photo);
      changed ||= card.name !== name || card.verdict !== verdict || card.group !== group;
      changed ||= card.encounter !== encounter;
      this.cards.set(photo, Object.assign(card, { photo, path, name, taken, side, verdict, group, best, encounter }));
    }
    for (const card of own) this.elsewhere.delete(card.photo);
    if (changed) this.index();
    return changed;
  },

  // After an undo or a redo, whose photos only the source knows.
  async refreshAsOwn() {
    const elsewhere = new Set(this.elsewhere);
    await this.refresh();
    this.elsewhere = elsewhere;
  },

  index() {
    const cards = [...this.cards.values()];
    this.individuals = indexBy(cards, (card) => card.name);
    this.groups = indexBy(cards, (card) => card.group);
    this.encounters = indexBy(cards, (card) => card.encounter);
    // A photo stays in the queue once it is decided, so that one can return to it.
    for (const card of cards) card.queued ||= Boolean(source.inQueue(card));
    const together = indexBy(cards.filter((card) => card.queued), (card) => card.group ?? card.photo);
    const urgency = (members) =>
      VERDICT_ORDER.findIndex((verdict) => members.some((card) => card.verdict === verdict));
    const ranked = [...together.values()].map((members) => [urgency(members), members]);
    this.queue = ranked.sort(([a], [b]) => a - b).flatMap(([, members]) => members);
  },

  photosOf(name) {
    return this.individuals.get(name) ?? [];
  },

  matesOf(card) {
    return (this.groups.get(card.group) ?? []).filter((each) => each !== card);
  },

  // The names that the other photos of its group have been given.
  groupNames(card) {
    return [...new Set(this.matesOf(card).map((each) => each.name).filter(Boolean))];
  },

  // Its name or, while it is undecided, that of the animal that it is `known` as.
  likelyName(card) {
    return isOpen(card) && card.verdict === "known" ? this.cards.get(card.best)?.name : card.name;
  },

  // One photo of each animal that was seen in its encounter: one that has the name, where any has.
  companionsOf(card) {
    const others = (this.encounters.get(card.encounter) ?? []).filter((each) => each !== card);
    const animals = indexBy(others, (each) => this.likelyName(each));
    return [...animals.values()].map((photos) => photos.find((each) => each.name) ?? photos[0]);
  },

  // The group's own proposal, with a number once an animal has that.
  freshName(card) {
    let name = card.group ?? `new-${card.photo.replace(/^photo-/, "").slice(-8)}`;
    const stem = name;
    for (let number = 2; this.individuals.has(name); number++) name = `${stem}-${number}`;
    return name;
  },

  nextOpen(after) {
    const at = this.queue.indexOf(after);
    return this.queue.find((card, index) => index > at && isOpen(card)) ?? this.queue.find(isOpen);
  },
};
