// Finding names, and catching one that is another's in a different spelling.
import { ask, tell } from "page/common/dialogs.js";
import { byId, byText, counted, element, fill, textField, withAttributes } from "page/common/dom.js";
import { ledger } from "page/review/ledger.js";
import { samples } from "page/review/tiles.js";

const UNLABELLED = ["", "unknown", "____"]; // As in a table of photos: these mean no name.

/** As the catalogue stores a name: one form for those that look alike. @param {string} text */
export const tidy = (text) =>
  text.replace(/[\u200b\u200e\u200f\u2060\ufeff\u00ad]/g, "").replace(/\s+/g, " ").trim().normalize("NFC");

/** Without case, accents, separators and leading zeros: "op5-625" is "OP05_625". @param {string} name */
function folded(name) {
  const plain = name.normalize("NFKD").replace(/\p{Mn}/gu, "").toLowerCase();
  return plain.replace(/(?<!\d)0+(?=\d)/g, "").replace(/[\s\p{P}\p{Cf}]/gu, "") || plain;
}

export const allNames = () => [...ledger.individuals.keys()];
/** @param {string} typed */
export const existing = (typed) => allNames().find((name) => tidy(name) === typed);

/** @param {string} typed */
function lookalikes(typed) {
  const wanted = folded(typed);
  return allNames().filter((name) => folded(name) === wanted);
}

/** @param {string} typed */
export function namesLike(typed) {
  const [lower, wanted] = [typed.toLowerCase(), folded(typed)];
  const found = allNames().filter((name) => name.toLowerCase().includes(lower) || folded(name).includes(wanted));
  return [...new Set([...lookalikes(typed), ...found.sort(byText)])];
}

/**
 * The name to record for what was typed, after any question; null if the user thinks again.
 * `isNew` says that they meant a new animal, and `own` is a name that is being replaced.
 * @param {string} typed
 */
export async function settleName(typed, { isNew = false, own = "" } = {}) {
  if (UNLABELLED.includes(typed.toLowerCase())) {
    return tell("That is no name", "An empty name, or “unknown”, means a photo that has none.");
  }
  const exact = existing(typed);
  if (exact) {
    if (!isNew) return exact;
    const has = `It has ${counted(ledger.photosOf(exact).length, "photo")}.`;
    return ask(`There is already an animal called ${exact}`, [has, samples(exact)], [[`It is ${exact}`, exact]]);
  }
  // Half a name is more likely a search than a new animal, unless the user has said that it is one.
  const near = (isNew ? lookalikes(typed) : namesLike(typed)).filter((name) => name !== own);
  if (near.length === 0) return typed;
  /** @type {[string, string][]} */
  const uses = near.slice(0, 3).map((name) => [`Use ${name}`, name]);
  const differs = `No animal is called exactly ${typed}, so that would be another individual.`;
  return ask(`Did you mean ${near[0]}?`, [differs, samples(near[0])], [...uses, [`Keep ${typed}`, typed]]);
}

/** A field that offers the names that there are, and the same within its label. @param {string} value */
export function nameField(value) {
  const field = withAttributes(textField(value), { list: "names", autocapitalize: "off" });
  const offer = () =>
    fill(byId("names"), ...namesLike(field.value).slice(0, 20).map((name) => element("option", { value: name })));
  field.oninput = offer;
  offer();
  return { field, label: element("label", { className: "row" }, "Name", field) };
}

/** @param {string} question @param {string} explanation @param {string} value @param {string} verb */
export async function askName(question, explanation, value, verb) {
  const { field, label } = nameField(value);
  return (await ask(question, [explanation, label], [[verb, true]])) ? tidy(field.value) : null;
}
