// The offline page's source: what the file holds, and the decisions that the browser has kept.

const source = (() => {
  const { title, explanation, storageKey, revision, cards } = JSON.parse(byId("data").textContent);
  const original = new Map(cards.map(([photo, , name]) => [photo, name]));
  const paths = new Map(cards.map(([photo, path]) => [photo, path]));
  const NOT_HELD = { details: {}, outline: "", matches: [] };
  const newId = () => `d${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;

  function held(photo) {
    const data = byId(`data-${photo}`);
    return data ? JSON.parse(data.textContent) : NOT_HELD;
  }

  // `log` is the actions in force, `undone` those that can be redone, and `sent` what the latest
  // download said of each photo.
  const stored = () => ({ log: [], undone: [], sent: {}, ...JSON.parse(localStorage.getItem(storageKey)) });
  const store = (kept) => localStorage.setItem(storageKey, JSON.stringify(kept));

  function namesAfter(log) {
    return new Map([...original, ...log.flatMap((each) => Object.entries(each.names))]);
  }

  function requireName(now, expected, which = "a photo of that decision") {
    const became = now ? `named '${now}'` : "left without a name";
    if (now !== expected) throw new Error(`Meanwhile, ${which} was ${became} somewhere else.`);
  }

  const overlap = (names, action) => Object.keys(action.names).some((photo) => photo in names);
  const overtaken = () => new Error("Meanwhile, these photos were decided again somewhere else.");

  // The guard of frame.write_table, which `frame confirm` takes off again.
  function cell(text) {
    const formula = /^'*[=+\-@\t\r]/.test(text) && !/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text);
    return `"${formula ? "'" : ""}${text.replaceAll('"', '""')}"`;
  }

  return {
    title,
    key: storageKey,
    advice: `${explanation} Decisions stay in this browser until you download them for frame confirm.`,
    saved: "Saved in this browser",
    missing: "This file has no picture of this photo. Open the catalogue with frame review.",
    inQueue: (card) => card.verdict,

    async cards() {
      const names = namesAfter(stored().log);
      return cards.map((card) => card.with(2, names.get(card[0])));
    },
    picture: (photo) => held(photo).uri ?? "data:,",
    closeUp: async (photo) => held(photo),

    async name({ names, expected }) {
      const kept = stored();
      const now = namesAfter(kept.log);
      const which = Object.keys(names).length > 1 ? "one of these photos" : "this photo";
      for (const photo of Object.keys(names)) requireName(now.get(photo), expected[photo], which);
      const id = newId();
      const undone = kept.undone.filter((each) => !overlap(names, each));
      store({ ...kept, log: [...kept.log, { id, names }], undone });
      return id;
    },

    async undo({ action, photo, expected }) {
      const kept = stored();
      requireName(namesAfter(kept.log).get(photo), expected);
      const at = kept.log.findIndex((each) => each.id === action);
      if (at < 0 || kept.log.slice(at + 1).some((later) => overlap(kept.log[at].names, later))) throw overtaken();
      store({ ...kept, log: kept.log.toSpliced(at, 1), undone: [...kept.undone, kept.log[at]] });
    },

    async redo({ action, photo, expected }) {
      const kept = stored();
      requireName(namesAfter(kept.log).get(photo), expected);
      const at = kept.undone.findIndex((each) => each.id === action);
      if (at < 0) throw overtaken();
      store({ ...kept, log: [...kept.log, kept.undone[at]], undone: kept.undone.toSpliced(at, 1) });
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
        `${[paths.get(photo), identity, photo, decision, `${revision}`].map(cell).join(",")}\n`);
      const file = new Blob(["shown_as,identity,photo,decision,revision\n", ...rows], { type: "text/csv" });
      element("a", { href: URL.createObjectURL(file), download: "DECISIONS.csv" }).click();
      return rows.length;
    },
  };
})();
