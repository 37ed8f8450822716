// The two large pictures, the lines between their matched points, and the tools for both.
import { byId, shape } from "page/common/dom.js";
import { Viewer } from "page/review/viewer.js";

export const pair = {
  /** @type {number[][]} */
  points: [],
  /** @type {Viewer[]} */
  viewers: ["left-pane", "right-pane"].map((id) => new Viewer(byId(id), () => pair.draw())),

  draw() {
    const origin = byId("points").getBoundingClientRect();
    const marks = this.points.flatMap((point, at) => {
      const colour = `hsl(${(at * 137.5) % 360} 100% 62%)`; // Neighbours get far-apart hues.
      const ends = this.viewers
        .map((viewer, side) => viewer.onScreen(point[2 * side], point[2 * side + 1]))
        .flatMap((end) => (end ? [[end[0] - origin.left, end[1] - origin.top]] : []));
      const rings = ends.map(([cx, cy]) => shape("circle", { cx, cy, r: 4, stroke: colour }));
      if (ends.length < 2) return rings;
      const [[x1, y1], [x2, y2]] = ends;
      return [shape("line", { x1, y1, x2, y2, stroke: colour }), ...rings];
    });
    byId("points").replaceChildren(...marks);
  },

  /** From the whole pictures it goes to the middle of the matched points. @param {number} factor */
  zoomBy(factor) {
    /** @param {number} column */
    const mean = (column) => this.points.reduce((sum, each) => sum + each[column], 0) / this.points.length;
    this.viewers.forEach((viewer, side) => {
      if (viewer.zoom === 1 && this.points.length) viewer.centre = [mean(2 * side), mean(2 * side + 1)];
      viewer.zoomBy(factor);
    });
  },

  /** @param {number} right @param {number} down */
  panBy(right, down) {
    this.viewers.forEach((viewer) => viewer.panBy(right, down));
  },

  fit() {
    this.viewers.forEach((viewer) => viewer.fit());
  },

  /** @param {string} layer */
  toggle(layer) {
    const hidden = byId("desk").classList.toggle(`no-${layer}`);
    byId(`show-${layer}`).setAttribute("aria-pressed", `${!hidden}`);
  },
};

byId("zoom-in").onclick = () => pair.zoomBy(1.6);
byId("zoom-out").onclick = () => pair.zoomBy(1 / 1.6);
byId("fit").onclick = () => pair.fit();
byId("show-points").onclick = () => pair.toggle("points");
byId("show-mask").onclick = () => pair.toggle("mask");
