// One large picture under its mask, which zooms and pans by wheel, drag, pinch and double click.
import { clamp, element, shape } from "page/common/dom.js";
import { source } from "page/source.js";

const MOST_ZOOM = 12;

export class Viewer {
  /** Which picture it shows. */
  key = "";
  /** @type {HTMLImageElement | null} */ image = null;
  /** @type {Map<number, Pair>} */ pointers = new Map();
  zoom = 1;
  /** The place on the picture, in fractions, that is at the pane's middle. */
  centre = [0.5, 0.5];

  /** @param {HTMLElement} pane @param {() => void} moved */
  constructor(pane, moved) {
    this.pane = pane;
    this.moved = moved;
    pane.addEventListener("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.zoomBy(2 ** (-clamp(pixels, -150, 150) / (event.ctrlKey ? 100 : 250)), this.within(event));
    }, { passive: false });
    pane.ondblclick = (event) => (this.zoom > 1 ? this.fit() : this.zoomBy(3, this.within(event)));
    pane.onpointerdown = (event) => {
      if (event.button) return;
      pane.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, this.within(event));
    };
    pane.onpointermove = (event) => this.drag(event);
    pane.onpointerup = pane.onpointercancel = (event) => this.pointers.delete(event.pointerId);
    new ResizeObserver(() => this.place()).observe(pane);
  }

  /**
   * Get a picture ready. The function that it resolves to shows it, so that two can change at once.
   * @param {Card | null} card @param {Promise<CloseUp> | null} closeUp
   */
  async load(card, closeUp, absent = "") {
    const key = card ? `${card.photo} ${card.view} ${card.verdict}` : "";
    if (key === this.key && this.image) return () => {};
    const image = card && element("img", { src: source.picture(card, "large"), alt: card.path, draggable: false });
    image?.setAttribute("data-key", card?.photo ?? "");
    const [readable, near] = await Promise.all([image?.decode().then(() => true, () => false), closeUp]);
    return () => {
      [this.key, this.image] = [key, readable ? image : null];
      const mask = shape("svg", { class: "mask", viewBox: "0 0 1 1", preserveAspectRatio: "none" });
      if (near?.outline) mask.append(shape("path", { d: `M0,0H1V1H0Z${near.outline}` }), shape("path", { d: near.outline }));
      this.pane.replaceChildren(readable ? element("div", {}, image, mask) : element("p", {}, card ? source.missing : absent));
      this.fit();
    };
  }

  /** @param {MouseEvent} event @returns {Pair} */
  within(event) {
    const { left, top } = this.pane.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /** The picture's box in the pane, and the pane's own sides. @param {HTMLImageElement} image */
  box({ naturalWidth, naturalHeight }) {
    const { clientWidth: wide, clientHeight: high } = this.pane;
    const scale = this.zoom * Math.min(wide / naturalWidth, high / naturalHeight);
    const [width, height] = [naturalWidth * scale, naturalHeight * scale];
    const [left, top] = [wide / 2 - this.centre[0] * width, high / 2 - this.centre[1] * height];
    return { left, top, width, height, wide, high };
  }

  place() {
    if (this.image && this.pane.clientWidth) {
      const { width, height, wide, high } = this.box(this.image);
      const margins = [wide / width, high / height].map((each) => Math.min(each, 1) / 2);
      this.centre = this.centre.map((each, axis) => clamp(each, margins[axis], 1 - margins[axis]));
      const box = this.box(this.image);
      for (const edge of /** @type {const} */ (["left", "top", "width", "height"])) {
        this.image.parentElement?.style.setProperty(edge, `${box[edge]}px`);
      }
    }
    this.pane.classList.toggle("zoomed", this.zoom > 1);
    this.moved();
  }

  fit() {
    [this.zoom, this.centre] = [1, [0.5, 0.5]];
    this.place();
  }

  /** @param {number} factor @param {Pair} [fixed] The place, in the pane's pixels, that stays where it is. */
  zoomBy(factor, fixed) {
    if (!this.image) return;
    const { width, height, wide, high } = this.box(this.image);
    const [x, y] = fixed ?? [wide / 2, high / 2];
    const zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    const shift = 1 - this.zoom / zoom;
    this.centre[0] += (shift * (x - wide / 2)) / width;
    this.centre[1] += (shift * (y - high / 2)) / height;
    this.zoom = zoom;
    this.place();
  }

  /** @param {number} right @param {number} down */
  panBy(right, down) {
    if (!this.image) return;
    const { width, height } = this.box(this.image);
    this.centre = [this.centre[0] - right / width, this.centre[1] - down / height];
    this.place();
  }

  /** @param {PointerEvent} event */
  drag(event) {
    const from = this.pointers.get(event.pointerId);
    if (!from) return;
    const to = this.within(event);
    const [, other] = [...this.pointers].find(([id]) => id !== event.pointerId) ?? [];
    this.pointers.set(event.pointerId, to);
    if (!other) return this.panBy(to[0] - from[0], to[1] - from[1]);
    /** @param {Pair} place */
    const apart = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
    this.zoomBy(apart(to) / apart(from), other);
  }

  /** Where a place on the picture is in the window, or null if it is out of view. @param {number} x @param {number} y */
  onScreen(x, y) {
    if (!this.image) return null;
    const { left, top, width, height, wide, high } = this.box(this.image);
    const [across, down] = [left + x * width, top + y * height];
    const origin = this.pane.getBoundingClientRect();
    const visible = across >= 0 && across <= wide && down >= 0 && down <= high;
    return visible ? [origin.left + across, origin.top + down] : null;
  }
}
