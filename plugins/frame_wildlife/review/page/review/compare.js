// The queue's desk: one photo, its candidates and its group, and the photo that is beside it.
import { button, byId, clamp, counted, element, fill, joined, row, setReady, settled, span } from "page/common/dom.js";
import { byDate, indexBy, isOpen, ledger } from "page/review/ledger.js";
import { pair } from "page/review/pair.js";
import { act, visit } from "page/review/router.js";
import {
  Gallery, badge, briefly, dateRange, fileName, tellingFolders, tickable, tile, whenAndSide,
} from "page/review/tiles.js";
import { source } from "page/source.js";

export const compare = {
  /** @type {Card | null} */
  card: null,
  /** @type {Card | null} */
  beside: null,
  /** @type {Match[]} */
  matches: [],
  /** One photo for each. @type {Card[]} */
  candidates: [],
  /** An encounter may be a herd, so these are offered, and never put beside the photo unasked. @type {Card[]} */
  companions: [],
  /** @type {Set<Card>} */
  ticked: new Set(),
  /** Loading takes time, and only the latest request may be shown. @type {Card | null} */
  wanted: null,
  turn: 0,
  /** @type {Record<string, Gallery<Card>>} */
  galleries: {
    candidates: new Gallery(byId("candidates"), 20),
    companions: new Gallery(byId("companions"), 20),
    mates: new Gallery(byId("mates"), 24),
    others: new Gallery(byId("others"), 24),
  },

  /** @param {Card} card @param {boolean} unasked @param {() => void} opened Called once it is the desk's photo. */
  async open(card, unasked, opened) {
    this.wanted = card;
    this.turn++;
    this.setReady(false);
    const { matches } = await source.closeUp(card.photo);
    if (card !== this.wanted) return;
    if (!card.group || card.group !== this.card?.group) this.ticked = new Set(ledger.matesOf(card));
    if (this.card) this.ticked.add(this.card);
    this.card = card;
    this.matches = matches.filter((each) => each.photo !== card.photo && ledger.cards.has(each.photo));
    this.candidates = this.rank(card);
    this.companions = ledger.companionsOf(card);
    opened();
    await this.put(this.firstBeside(card), unasked);
  },

  matched() {
    return this.matches.flatMap((each) => ledger.cards.get(each.photo) ?? []);
  },

  /** The best photo of each animal that matched, after those that this photo or its group has. @param {Card} card */
  rank(card) {
    const matched = this.matched();
    const given = isOpen(card) ? ledger.groupNames(card) : [card.name || []].flat();
    const first = given.filter((name) => !matched.some((each) => each.name === name));
    const all = [...first.flatMap((name) => this.photoOf(name) ?? []), ...matched];
    return [...indexBy(all, (each) => each.name || each.photo).values()].map(([best]) => best);
  },

  /**
   * The photo that stands for an animal: one that matched, or else its latest of the same side.
   * @param {string} name @returns {Card | null}
   */
  photoOf(name) {
    const others = byDate(ledger.photosOf(name)).filter((each) => each !== this.card).reverse();
    return this.matched().find((each) => each.name === name)
      ?? others.find((each) => each.side === this.card?.side) ?? others[0] ?? this.card;
  },

  /** A photo that was set aside gets none, or Enter would bring back what was rejected. @param {Card} card */
  firstBeside(card) {
    if (card.name) return this.photoOf(card.name);
    return (isOpen(card) && this.candidates[0]) || null;
  },

  // The animal that "Same animal" means.
  nameBeside() {
    const { beside } = this;
    return beside && this.companions.includes(beside) ? ledger.likelyName(beside) : beside?.name;
  },

  choices() {
    return [...new Set([...this.candidates, ...this.companions])];
  },

  /** @param {string} name */
  lookAt(name) {
    if (this.card && this.beside?.name !== name) act(() => this.put(this.photoOf(name)), { quick: true });
  },

  /** @param {Card[]} cards @param {number} by */
  step(cards, by) {
    const at = cards.findIndex((each) => each === this.beside);
    const from = at < 0 && this.beside?.name ? cards.findIndex((each) => each.name === this.beside?.name) : at;
    const to = cards[clamp(from + by, 0, cards.length - 1)];
    if (to) act(() => this.put(to), { quick: true });
  },

  othersBeside() {
    const [{ beside }, name] = [this, this.nameBeside()];
    if (!beside) return [];
    const all = name ? ledger.photosOf(name) : [beside, ...ledger.matesOf(beside)];
    return byDate(all).filter((each) => each !== this.card);
  },

  /** @param {Card | null} beside */
  async put(beside, unasked = false) {
    const { card } = this;
    if (!card) return;
    const turn = ++this.turn;
    this.setReady(false);
    const absent = this.choices().length || card.name === ""
      ? "Choose a candidate, or find an animal by name, to see it here."
      : "No candidates. Find an animal by name, or have this photo matched first.";
    const shown = beside === card ? null : beside;
    const [own, other] = [source.closeUp(card.photo), shown && source.closeUp(shown.photo)];
    const [left, right, closeUp, otherCloseUp] = await Promise.all([
      pair.viewers[0].load(card, own),
      pair.viewers[1].load(shown, other, beside ? `This is the only photo of ${card.name}.` : absent),
      own,
      other,
    ]);
    if (turn !== this.turn) return;
    this.beside = beside;
    pair.points = this.matchWith(beside)?.points ?? [];
    left();
    right();
    this.draw(card, closeUp, otherCloseUp);
    if (unasked) settled().then(() => turn === this.turn && this.setReady(true));
    else this.setReady(true);
  },

  /** @param {Card | null} other */
  matchWith(other) {
    return this.matches.find((each) => each.photo === other?.photo);
  },

  /** @param {boolean} ready */
  setReady(ready) {
    setReady(byId("same"), ready);
    setReady(byId("new"), ready);
    setReady(byId("aside"), ready);
  },

  /** @param {Card} card @param {CloseUp} closeUp @param {CloseUp | null} otherCloseUp */
  draw(card, closeUp, otherCloseUp) {
    const { beside, galleries } = this;
    const match = this.matchWith(beside);
    const evidence = match && `score ${match.score.toFixed(2)} · ${counted(match.matched, "point")}`;
    const name = this.nameBeside();
    const met = beside && this.companions.includes(beside) && joined("seen in the same encounter", !beside.name && "not yet confirmed");
    caption("left", card, fileName(card), badge(card), closeUp);
    caption("right", beside, name || "Unnamed", span("quiet", joined(evidence, met)), otherCloseUp);
    byId("unclear").hidden = card.verdict !== "unclear";

    /** @param {Card} other */
    const putBeside = (other) => () => act(() => this.put(other), { quick: true });
    const steering = document.activeElement?.closest(".choices");
    galleries.candidates.show({
      subject: card,
      heading: this.candidates.length ? "Candidates" : "",
      items: this.candidates,
      current: beside,
      draw: (each) => {
        const score = this.matchWith(each)?.score.toFixed(2) ?? (card.name ? "chosen" : "its group");
        const current = each === beside || Boolean(each.name && each.name === beside?.name);
        const made = tile(each, [each.name || fileName(each), score], putBeside(each), current);
        return Object.assign(made, { title: each.name || each.path });
      },
    });
    byId("companions").hidden = this.companions.length === 0;
    galleries.companions.show({
      subject: card,
      heading: "Seen in the same encounter",
      items: this.companions,
      current: beside,
      draw: (each) => {
        const lines = [ledger.likelyName(each), each.side ?? (each.name ? "named" : "known")];
        return Object.assign(tile(each, lines, putBeside(each), each === beside), { title: lines[0] });
      },
    });
    // Enter acts on the candidate that has the focus, so the focus follows the one that is shown.
    if (steering) {
      const shown = [steering, document].map((host) => host.querySelector(".choices [aria-current=true]")).find(Boolean);
      if (shown instanceof HTMLElement) shown.focus();
    }

    const mates = ledger.matesOf(card);
    galleries.mates.show({
      subject: card,
      heading: mates.length ? `Grouped with ${counted(mates.length, "other photo")}` : "In no group",
      items: mates,
      draw: (each) => {
        const line = isOpen(each) ? briefly(each) : each.name || "set aside";
        const made = tile(each, [line], putBeside(each), each === beside);
        return isOpen(each) ? tickable(made, each, this.ticked) : made;
      },
    });

    const others = this.othersBeside();
    const whose = name ? `of ${name}` : "in its group";
    galleries.others.show({
      subject: `${card.photo} ${name || beside?.group}`,
      heading: others.length ? joined(`${counted(others.length, "photo")} ${whose}`, dateRange(others)) : "",
      items: others,
      current: beside,
      draw: (each) => tile(each, [whenAndSide(each) || fileName(each)], putBeside(each), each === beside),
    });
    pair.draw();
  },
};

/**
 * The second line opens, since a path and a table's columns can be of any length.
 * @param {string} side @param {Card | null} card @param {string} heading @param {Node} note @param {CloseUp | null} closeUp
 */
function caption(side, card, heading, note, closeUp) {
  const host = byId(`${side}-caption`);
  if (!card || !closeUp) return host.replaceChildren();
  const facts = [["path", card.path], ...Object.entries(closeUp.details)];
  const list = element("dl", {}, ...facts.flatMap(([key, value]) =>
    [element("dt", {}, key), element("dd", {}, `${value}`)]));
  const where = side === "left" ? tellingFolders(card) : [tellingFolders(card), fileName(card)].filter(Boolean).join("/");
  const line = joined(card.taken?.slice(0, 16).replace("T", " "), card.side && `${card.side} side`, where);
  const title = side === "right" && card.name
    ? button(heading, () => visit("individual", card.name ?? ""), { className: "link", title: "All its photos" })
    : element("strong", {}, heading);
  fill(host, row(title, note), element("details", {}, element("summary", {}, line || "Details"), list));
}
