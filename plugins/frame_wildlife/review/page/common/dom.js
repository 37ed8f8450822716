// Making elements. Users' text reaches the page only as text nodes and values, never as markup.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** A field or a button. @param {string} id */
export const control = (id) => /** @type {HTMLInputElement} */ (byId(id));
/** What the page was written with. */
export const pageData = () => JSON.parse(byId("data").textContent ?? "");

/** @param {Child[]} children */
const present = (children) => children.flatMap((each) => (each ? [each] : []));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} [properties] @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...present(children));
  return made;
}

/** @param {Element} host @param {...Child} children */
export const fill = (host, ...children) => host.replaceChildren(...present(children));
/** @param {string} className @param {...Child} children */
export const span = (className, ...children) => element("span", { className }, ...children);
/** @param {...Child} children */
export const row = (...children) => element("div", { className: "row" }, ...children);
/** @param {string} label @param {(event: MouseEvent) => unknown} onclick @param {Partial<HTMLButtonElement>} [more] */
export const button = (label, onclick, more) => element("button", { type: "button", onclick, ...more }, label);
/** @param {string} label @param {HTMLElement} field */
export const labelled = (label, field) => element("label", { className: "field" }, span("", label), field);
/** @param {string} value @param {string} [placeholder] */
export const textField = (value, placeholder = "") =>
  element("input", { type: "text", value, placeholder, autocomplete: "off", spellcheck: false });
/** @param {[value: string, label: string][]} choices */
export const options = (choices) => choices.map(([value, label]) => element("option", { value }, label));

/** @param {[value: string, label: string][]} choices @param {string} [value] */
export function choice(choices, value = choices[0][0]) {
  return Object.assign(element("select", {}, ...options(choices)), { value });
}

/** It scrolls within its own box, where the screen is narrow. @param {string[]} headings @param {Child[][]} rows */
export function table(headings, rows) {
  /** @param {"th" | "td"} tag @param {Child[]} cells */
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element("div", { className: "scrolls", tabIndex: 0 }, element("table", {},
    element("thead", {}, line("th", headings)),
    element("tbody", {}, ...rows.map((cells) => line("td", cells)))));
}

/** @template {Element} Target @param {Target} target @param {Record<string, unknown>} attributes */
export function withAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, `${value}`);
  return target;
}

/** @param {string} tag @param {Record<string, unknown>} attributes @param {...Child} children */
export function shape(tag, attributes, ...children) {
  const made = /** @type {SVGElement} */ (document.createElementNS(byId("points").namespaceURI, tag));
  made.append(...present(children));
  return withAttributes(made, attributes);
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
/** @param {...unknown} parts */
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const byText = new Intl.Collator(undefined, { numeric: true }).compare;
/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : `${error}`);

/** @param {string} text */
export function say(text) {
  byId("status").textContent = byId("status").title = text;
}

/** @param {Blob} content @param {string} name */
export function download(content, name) {
  element("a", { href: URL.createObjectURL(content), download: name }).click();
}

// The second press of a double click, or of a nervous Enter, must not decide what comes next.
const SETTLING_MS = 400;
export const settled = () => new Promise((resolve) => setTimeout(resolve, SETTLING_MS));
/** @param {Element} target */
export const isReady = (target) => target.getAttribute("aria-disabled") !== "true";
/** @param {Element} target @param {boolean} ready */
export const setReady = (target, ready) => target.setAttribute("aria-disabled", `${!ready}`);
