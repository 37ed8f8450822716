// Small pictures with captions, and a list of them that shows one page at a time.
import { button, clamp, counted, element, fill, joined, row, span, withAttributes } from "page/common/dom.js";
import { isOpen, ledger } from "page/review/ledger.js";
import { source } from "page/source.js";

/** @param {Pictured} card */
const pathParts = (card) => card.path.split(/[\\/]/);
/** @param {Pictured} card */
export const fileName = (card) => pathParts(card).at(-1) ?? "";
/** @param {Card} card */
const dayOf = (card) => card.taken?.slice(0, 10);
/** @param {Card} card */
export const whenAndSide = (card) => joined(dayOf(card), card.side);
/** @param {Card} card */
export const briefly = (card) => `${dayOf(card) ?? fileName(card)} ${card.side?.[0].toUpperCase() ?? ""}`;
/** Without the folder that every camera makes. @param {Pictured} card */
export const tellingFolders = (card) =>
  pathParts(card).slice(0, -1).filter((part) => !/^(DCIM|\.?)$/.test(part)).join("/");

/** @param {Card[]} cards */
export function dateRange(cards) {
  const days = cards.map(dayOf).filter(Boolean).sort();
  return days[0] === days.at(-1) ? days[0] : `${days[0]} to ${days.at(-1)}`;
}

/** @param {Card[]} cards */
export const countAndDates = (cards) => joined(counted(cards.length, "photo"), dateRange(cards));
/** @param {Pictured} card */
export const thumbnail = (card) => element("img", { loading: "lazy", src: source.picture(card, "small"), alt: "" });
/** A few photos of an individual. @param {string} name */
export const samples = (name) => span("samples", ...ledger.clearestOf(name).slice(0, 4).map(thumbnail));

/** @param {Card} card */
export function badge(card) {
  if (!isOpen(card)) return span(card.name ? "badge named" : "badge", card.name ? `✓ ${card.name}` : "set aside");
  return span(`badge ${card.verdict}`, card.verdict ?? "not searched");
}

/** @param {Pictured} card @param {Child[]} lines @param {() => unknown} onclick */
export function tile(card, lines, onclick, current = false) {
  const captions = span("lines", ...lines.map((line) => line && span("", line)));
  const made = element("button", { type: "button", className: "tile", title: card.path, onclick },
    thumbnail(card), captions);
  return withAttributes(made, { "aria-current": current, "data-key": card.photo });
}

/**
 * A tile with a tick, which is kept in the set `ticked`.
 * @template {Pictured} T
 * @param {HTMLElement} made @param {T} card @param {Set<T>} ticked @param {(event: MouseEvent) => unknown} [changed]
 */
export function tickable(made, card, ticked, changed) {
  const tick = element("input", { type: "checkbox", checked: ticked.has(card) });
  tick.onclick = (event) => {
    ticked[tick.checked ? "add" : "delete"](card);
    changed?.(event);
  };
  withAttributes(tick, { "aria-label": `Include ${card.path}` });
  return span("tickable", made, element("label", {}, tick));
}

/** @template T */
export class Gallery {
  page = 0;
  /** @type {unknown} */ subject;
  /** @type {T[]} */ items = [];
  /** @type {(item: T) => Node} */ draw = () => span("");
  heading = element("h2");
  pager = span("pager");
  list = element("div", { className: "tiles" });

  /** @param {HTMLElement} host @param {number} pageSize */
  constructor(host, pageSize) {
    this.host = host;
    this.pageSize = pageSize;
    host.append(row(this.heading, this.pager), this.list);
  }

  /**
   * Another `subject` starts at the top. The page turns to `current`, if that is among the items.
   * @param {{subject?: unknown, heading: string, items: T[], draw: (item: T) => Node, current?: T | null}} shown
   */
  show({ subject, heading, items, draw, current }) {
    const at = current ? items.indexOf(current) : -1;
    const [moved, before] = [subject !== this.subject, this.page];
    if (moved) this.page = 0;
    if (at >= 0) this.page = Math.floor(at / this.pageSize);
    Object.assign(this, { subject, items, draw });
    this.heading.textContent = this.heading.title = heading;
    this.turn(0, moved || before !== this.page);
    this.reveal(this.list.children[at - this.page * this.pageSize]);
  }

  /** @param {number} by */
  turn(by, toTop = true) {
    const { list, items, pageSize } = this;
    const pages = Math.max(1, Math.ceil(items.length / pageSize));
    this.page = clamp(this.page + by, 0, pages - 1);
    const first = this.page * pageSize;
    const shown = items.slice(first, first + pageSize);
    const focused = this.host.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
    const [left, top] = toTop ? [0, 0] : [list.scrollLeft, list.scrollTop];
    list.replaceChildren(...shown.map((each) => this.draw(each)));
    list.scrollTo(left, top);

    /** @param {string} label @param {string} name @param {number} to */
    const step = (label, name, to) => withAttributes(
      button(label, () => this.turn(to), { disabled: !items[first + to * pageSize] }),
      { "aria-label": name, "data-key": name });
    const range = `${first + 1}–${first + shown.length} of ${items.length}`;
    fill(this.pager, ...(pages > 1 ? [step("‹", "Previous page", -1), range, step("›", "Next page", 1)] : []));
    const again = focused && this.host.querySelector(`[data-key="${CSS.escape(focused)}"]`);
    if (again instanceof HTMLElement) again.focus();
  }

  /** Unlike scrollIntoView, this leaves the window where it is. @param {Element} [item] */
  reveal(item) {
    if (!item) return;
    const [inner, outer] = [item, this.list].map((each) => each.getBoundingClientRect());
    /** @param {"left" | "top"} start @param {"right" | "bottom"} end */
    const beyond = (start, end) => Math.min(0, inner[start] - outer[start]) || Math.max(0, inner[end] - outer[end]);
    this.list.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
  }
}
