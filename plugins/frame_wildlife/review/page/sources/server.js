// The app's source: the catalogue itself, through the routes of app.py.
import { get, send, session } from "page/common/session.js";

/** @type {Source} */
export const source = {
  title: "",
  get key() {
    return `frame-review-${session.catalog}`;
  },
  advice: "Each decision is written into the catalogue at once.",
  saved: "Saved",
  missing: "This picture cannot be read from the catalogue.",
  inQueue: (card) => Boolean(card.verdict || !card.name),

  async cards() {
    const answer = await get("cards", { unless: session.stamp });
    session.catalog ||= answer.catalog;
    if (answer.catalog !== session.catalog) throw new Error("This address now serves another catalogue: load it again.");
    [session.stamp, this.title] = [answer.stamp, answer.title];
    return answer.cards;
  },
  picture: ({ photo, view }, size) => `photos/${encodeURIComponent(photo)}/${size}.jpg${view ? `?view=${view}` : ""}`,
  closeUp: (photo) => get(`photos/${encodeURIComponent(photo)}`),
  name: (naming) => send({ kind: "name", ...naming }),
  rename: (kind, old, name) => send({ kind, old, new: name, stamp: session.stamp }),
  undo: (step) => send({ kind: "undo", ...step }),
  redo: (step) => send({ kind: "redo", ...step }),
};
