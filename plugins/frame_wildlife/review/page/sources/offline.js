// The offline page's source: what the file holds, and the decisions that the browser has kept.
import { byId, download, pageData } from "page/common/dom.js";

/** @typedef {{id: string, names: Names}} Action */
/** @typedef {{identity: string, decision: string, everNamed: boolean}} Sent */
/** The actions in force, those that can be redone, and what the latest download said of each photo.
 * @typedef {{log: Action[], undone: Action[], sent: Record<string, Sent>}} Kept */

/** @type {{title: string, explanation: string, storageKey: string, revision: number, cards: CardRow[]}} */
const { title, explanation, storageKey, revision, cards } = pageData();
const original = new Map(cards.map(([photo, , name]) => [photo, name]));
const paths = new Map(cards.map(([photo, path]) => [photo, path]));
const NOT_HELD = { details: {}, outline: "", matches: [] };
const newId = () => `d${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;

/** @param {string} photo @returns {CloseUp} */
function held(photo) {
  const data = byId(`data-${photo}`)?.textContent;
  return data ? JSON.parse(data) : NOT_HELD;
}

/** @returns {Kept} */
const stored = () => ({ log: [], undone: [], sent: {}, ...JSON.parse(localStorage.getItem(storageKey) ?? "{}") });
/** @param {Kept} kept */
const store = (kept) => localStorage.setItem(storageKey, JSON.stringify(kept));
/** @param {Action[]} log */
const namesAfter = (log) => new Map([...original, ...log.flatMap((each) => Object.entries(each.names))]);
/** @param {Names} names @param {Action} action */
const overlap = (names, action) => Object.keys(action.names).some((photo) => photo in names);
const overtaken = () => new Error("Meanwhile, these photos were decided again somewhere else.");

/** @param {string | null | undefined} now @param {string | null | undefined} expected */
function requireName(now, expected, which = "a photo of that decision") {
  const became = now ? `named '${now}'` : "left without a name";
  if (now !== expected) throw new Error(`Meanwhile, ${which} was ${became} somewhere else.`);
}

/** With the guard of frame.write_table, which `frame confirm` takes off again. @param {string} text */
function cell(text) {
  const formula = /^'*[=+\-@\t\r]/.test(text) && !/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text);
  return `"${formula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** @type {Source} */
export const source = {
  title,
  key: storageKey,
  advice: `${explanation} Decisions stay in this browser until you download them for frame confirm.`,
  saved: "Saved in this browser",
  missing: "This file has no picture of this photo. Open the catalogue with frame review.",
  inQueue: (card) => Boolean(card.verdict),

  async cards() {
    const names = namesAfter(stored().log);
    return cards.map(([photo, path, , ...rest]) => [photo, path, names.get(photo) ?? null, ...rest]);
  },
  picture: ({ photo }) => held(photo).uri ?? "data:,",
  closeUp: async (photo) => held(photo),

  async name({ names, expected }) {
    const kept = stored();
    const now = namesAfter(kept.log);
    const which = Object.keys(names).length > 1 ? "one of these photos" : "this photo";
    for (const photo of Object.keys(names)) requireName(now.get(photo), expected[photo], which);
    const id = newId();
    const undone = kept.undone.filter((each) => !overlap(names, each));
    store({ ...kept, log: [...kept.log, { id, names }], undone });
    return { action: id };
  },

  async undo({ action, photo = "", expected }) {
    const kept = stored();
    requireName(namesAfter(kept.log).get(photo), expected);
    const at = kept.log.findIndex((each) => each.id === action);
    if (at < 0 || kept.log.slice(at + 1).some((later) => overlap(kept.log[at].names, later))) throw overtaken();
    store({ ...kept, log: kept.log.toSpliced(at, 1), undone: [...kept.undone, kept.log[at]] });
    return { action };
  },

  async redo({ action, photo = "", expected }) {
    const kept = stored();
    requireName(namesAfter(kept.log).get(photo), expected);
    const at = kept.undone.findIndex((each) => each.id === action);
    if (at < 0) throw overtaken();
    store({ ...kept, log: [...kept.log, kept.undone[at]], undone: kept.undone.toSpliced(at, 1) });
    return { action };
  },

  // A row keeps its `decision` until it changes, so that `frame confirm` applies it only once.
  // `unknown` sets a photo aside. It also takes back a name that an earlier download gave.
  download() {
    const kept = stored();
    const { sent } = kept;
    for (const [photo, name] of namesAfter(kept.log)) {
      const [identity, earlier] = [name || "unknown", sent[photo]];
      const everNamed = Boolean(earlier && (earlier.everNamed || earlier.identity !== "unknown"));
      if (name === null && !everNamed) delete sent[photo];
      else if (earlier ? identity !== earlier.identity : name !== original.get(photo)) {
        sent[photo] = { identity, decision: newId(), everNamed };
      }
    }
    store(kept);
    // The page does not know a photo's real path, so `frame confirm` goes by `photo`.
    const rows = Object.entries(sent).map(([photo, { identity, decision }]) =>
      `${[paths.get(photo) ?? "", identity, photo, decision, `${revision}`].map(cell).join(",")}\n`);
    download(new Blob(["shown_as,identity,photo,decision,revision\n", ...rows], { type: "text/csv" }), "DECISIONS.csv");
    return rows.length;
  },
};
