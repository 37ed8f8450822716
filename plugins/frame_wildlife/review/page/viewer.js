// One large picture under its mask, which zooms and pans by wheel, drag, pinch and double click.

const MOST_ZOOM = 12;

class Viewer {
  constructor(pane, moved) {
    Object.assign(this, { pane, moved, photo: null, image: null, pointers: new Map() });
    this.fit();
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
    pane.onpointermove = (event) => this.pointers.has(event.pointerId) && this.drag(event);
    pane.onpointerup = pane.onpointercancel = (event) => this.pointers.delete(event.pointerId);
    new ResizeObserver(() => this.place()).observe(pane);
  }

  // Get a picture ready. The function that it resolves to shows it, so that two can change at once.
  async load(card, absent) {
    if (card && card.photo === this.photo && this.image) return () => {};
    const image = card && element("img", { src: source.picture(card.photo, "large"), alt: card.path });
    image?.setAttribute("data-key", card.photo);
    const decoded = image?.decode().then(() => true, () => false);
    const [readable, closeUp] = await Promise.all([decoded, card && source.closeUp(card.photo)]);
    return () => {
      Object.assign(this, { photo: card?.photo, image: readable ? image : null });
      const mask = shape("svg", { class: "mask", viewBox: "0 0 1 1", preserveAspectRatio: "none" });
      if (closeUp?.outline) {
        mask.append(shape("path", { d: `M0,0H1V1H0Z${closeUp.outline}` }), shape("path", { d: closeUp.outline }));
      }
      this.pane.replaceChildren(readable
        ? element("div", {}, Object.assign(image, { draggable: false }), mask)
        : element("p", {}, card ? source.missing : absent));
      this.fit();
    };
  }

  within(event) {
    const { left, top } = this.pane.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  // The picture's box in the pane. `centre` is the place on it, in fractions, at the pane's middle.
  box() {
    const { clientWidth: wide, clientHeight: high } = this.pane;
    const { naturalWidth, naturalHeight } = this.image;
    const scale = this.zoom * Math.min(wide / naturalWidth, high / naturalHeight);
    const [width, height] = [naturalWidth * scale, naturalHeight * scale];
    const [left, top] = [wide / 2 - this.centre[0] * width, high / 2 - this.centre[1] * height];
    return { left, top, width, height, wide, high };
  }

  place() {
    if (this.image && this.pane.clientWidth) {
      const { width, height, wide, high } = this.box();
      const margins = [wide / width, high / height].map((each) => Math.min(each, 1) / 2);
      this.centre = this.centre.map((each, axis) => clamp(each, margins[axis], 1 - margins[axis]));
      const box = this.box();
      for (const edge of ["left", "top", "width", "height"]) {
        this.image.parentElement.style[edge] = `${box[edge]}px`;
      }
    }
    this.pane.classList.toggle("zoomed", this.zoom > 1);
    this.moved();
  }

  fit() {
    Object.assign(this, { zoom: 1, centre: [0.5, 0.5] });
    if (this.photo !== null) this.place();
  }

  // The place under `fixed`, in the pane's pixels, stays where it is.
  zoomBy(factor, fixed) {
    if (!this.image) return;
    const { width, height, wide, high } = this.box();
    const [x, y] = fixed ?? [wide / 2, high / 2];
    const zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    const shift = 1 - this.zoom / zoom;
    this.centre[0] += (shift * (x - wide / 2)) / width;
    this.centre[1] += (shift * (y - high / 2)) / height;
    this.zoom = zoom;
    this.place();
  }

  panBy(right, down) {
    if (!this.image) return;
    const { width, height } = this.box();
    this.centre = [this.centre[0] - right / width, this.centre[1] - down / height];
    this.place();
  }

  drag(event) {
    const [from, to] = [this.pointers.get(event.pointerId), this.within(event)];
    const [, other] = [...this.pointers].find(([id]) => id !== event.pointerId) ?? [];
    this.pointers.set(event.pointerId, to);
    if (!other) return this.panBy(to[0] - from[0], to[1] - from[1]);
    const apart = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
    this.zoomBy(apart(to) / apart(from), other);
  }

  // Where a place on the picture is in the window, or null if it is out of view.
  onScreen(x, y) {
    if (!this.image) return null;
    const { left, top, width, height, wide, high } = this.box();
    const [across, down] = [left + x * width, top + y * height];
    const origin = this.pane.getBoundingClientRect();
    const visible = across >= 0 && across <= wide && down >= 0 && down <= high;
    return visible ? [origin.left + across, origin.top + down] : null;
  }
}
