// The app's source: the catalogue itself, through the routes of app.py.

const source = (() => {
  const { mostBytes } = JSON.parse(byId("data").textContent);
  let catalog = null;
  let stamp = "";

  async function request(path, options) {
    const response = await fetch(path, options).catch(() => {
      const advice = "The app does not answer. Start frame review again: what was saved is kept.";
      throw Object.assign(new Error(advice), { unanswered: true });
    });
    if (response.ok) return response.json();
    const { error } = await response.json().catch(() => ({}));
    throw new Error(error ?? `The app answered: ${response.statusText}.`);
  }

  async function send(change) {
    const headers = { "Content-Type": "application/json" };
    const body = new Blob([JSON.stringify({ catalog, change })]);
    if (body.size >= mostBytes) { // The app would hang up, which looks as if it had stopped.
      throw new Error(`The app takes up to ${mostBytes / 1e6} MB at once. Give this many decisions to frame confirm.`);
    }
    const { action, before, after } = await request("/changes", { method: "POST", headers, body });
    // The page knows what a naming changed, so it need not read every card again.
    if (change.kind === "name" && before === stamp) stamp = after;
    return action;
  }

  return {
    title: "",
    get key() {
      return `frame-review-${catalog}`;
    },
    advice: "Each decision is written into the catalogue at once.",
    saved: "Saved",
    missing: "This picture cannot be read from the catalogue.",
    inQueue: (card) => card.verdict || !card.name,

    // Every card, or null if nothing has changed.
    async cards() {
      const answer = await request(`/cards?unless=${encodeURIComponent(stamp)}`);
      catalog ??= answer.catalog;
      ({ stamp, title: this.title } = answer);
      return answer.cards;
    },
    picture: (photo, size) => `/photos/${encodeURIComponent(photo)}/${size}.jpg`,
    closeUp: (photo) => request(`/photos/${encodeURIComponent(photo)}`),
    name: (naming) => send({ kind: "name", ...naming }),
    rename: (kind, old, name) => send({ kind, old, new: name, stamp }),
    undo: (step) => send({ kind: "undo", ...step }),
    redo: (step) => send({ kind: "redo", ...step }),
  };
})();
