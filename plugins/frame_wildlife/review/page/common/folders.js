// Choosing a folder or a catalogue on this computer.
import { ask } from "page/common/dialogs.js";
import { button, element, fill, messageOf, row, span, textField, withAttributes } from "page/common/dom.js";
import { get } from "page/common/session.js";

let lastFolder = "";

/** It resolves to a path. @param {string} question @param {"folder" | "catalog"} wanted */
export async function choosePath(question, wanted) {
  const field = withAttributes(textField(lastFolder), { "aria-label": "Path" });
  const [places, list] = [element("div", { className: "row wraps" }), element("div", { className: "listing" })];
  let turn = 0;

  /** @param {string} path */
  async function open(path) {
    const own = ++turn;
    field.value = path;
    try {
      /** @type {Listing} */
      const { path: here, parent, folders, catalogs, places: starts } = await get("folders", { path });
      if (own !== turn) return;
      lastFolder = here;
      if (field.value === path) field.value = here;
      fill(places, button("↑ Up", () => open(parent ?? here), { disabled: !parent }),
        ...starts.map((each) => button(each.name, () => open(each.path), { title: each.path })));
      const files = wanted === "catalog" ? catalogs : [];
      fill(list,
        ...files.map((each) => button(each.name, () => (field.value = each.path), { className: "file" })),
        ...folders.map((each) => button(each.name, () => open(each.path), { className: "folder" })),
        !files.length && !folders.length && span("quiet", "There is no folder in this one."));
    } catch (error) {
      if (own === turn) fill(list, span("alert", messageOf(error)), button("Start again", () => open("")));
    }
  }

  await open(lastFolder);
  const go = button("Go", () => open(field.value));
  const verb = wanted === "folder" ? "Choose this folder" : "Open";
  const chosen = await ask(question, [row(field, go), places, list], [[verb, true]]);
  return chosen && field.value;
}
