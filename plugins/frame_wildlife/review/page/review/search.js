// The name box, which lists the animals that fit what is typed, and puts one beside the photo.
import { byId, clamp, control, withAttributes } from "page/common/dom.js";
import { compare } from "page/review/compare.js";
import { ledger } from "page/review/ledger.js";
import { existing, namesLike, tidy } from "page/review/names.js";
import { countAndDates, tile } from "page/review/tiles.js";

export const search = {
  box: control("name"),
  /** @type {string[]} */
  found: [],
  chosen: -1,

  typed() {
    return tidy(this.box.value);
  },

  clear() {
    this.box.value = "";
    if (document.activeElement === this.box) byId("photo").focus({ preventScroll: true });
    this.update();
  },

  update() {
    this.found = this.typed() ? namesLike(this.typed()).slice(0, 6) : [];
    this.chosen = -1;
    this.draw();
  },

  draw() {
    byId("found").hidden = this.found.length === 0;
    this.box.setAttribute("aria-expanded", `${this.found.length > 0}`);
    byId("found").replaceChildren(...this.found.map((name, at) => {
      const photos = ledger.clearestOf(name);
      const made = tile(photos[0], [name, countAndDates(photos)], () => this.pick(name), at === this.chosen);
      return withAttributes(made, { role: "option", tabindex: -1 });
    }));
  },

  /** @param {number} by */
  move(by) {
    this.chosen = clamp(this.chosen + by, -1, this.found.length - 1);
    this.draw();
  },

  /** Picking a name decides nothing: it is there to be looked at first. @param {string} name */
  pick(name) {
    this.clear();
    compare.lookAt(name);
  },
};

search.box.oninput = () => {
  search.update();
  const name = existing(search.typed());
  if (name) compare.lookAt(name);
};
