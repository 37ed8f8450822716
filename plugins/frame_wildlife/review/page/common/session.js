// Talking to the app. Each request that changes anything names the catalogue that the page shows.
import { pageData } from "page/common/dom.js";
import { Unanswered } from "page/common/unanswered.js";

/** `stamp` is that of the cards that the page holds. */
export const session = { catalog: "", stamp: "" };

/** @param {string} path @param {RequestInit} [options] */
async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Unanswered("The app does not answer. Start it again: what was saved is kept.");
  });
  if (response.ok) return response.json();
  if (response.status === 403) throw new Error("The app was started again. Open the new address that it printed.");
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The app answered: ${response.statusText}.`);
}

/** @param {string} path @param {Record<string, string>} [query] */
export const get = (path, query) => request(query ? `${path}?${new URLSearchParams(query)}` : path);

/** @param {string} path @param {object} [fields] */
export async function post(path, fields) {
  const [body, { mostBytes }] = [new Blob([JSON.stringify({ catalog: session.catalog, ...fields })]), pageData()];
  if (body.size >= mostBytes) { // The app would hang up, which looks as if it had stopped.
    throw new Error(`The app takes up to ${mostBytes / 1e6} MB at once. Give this many decisions to frame confirm.`);
  }
  return request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body });
}

/** One of changes.py. @param {{kind: string, [field: string]: unknown}} change @returns {Promise<Done>} */
export async function send(change) {
  const { action, mark, before, after } = await post("changes", { change });
  // The page knows what a naming changed, so it need not read every card again.
  if (change.kind === "name" && before === session.stamp) session.stamp = after;
  return { action, mark };
}
