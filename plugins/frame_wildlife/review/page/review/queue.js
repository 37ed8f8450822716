// The list of photos to decide, and the page that has it beside the desk.
import { byId, control, element, span } from "page/common/dom.js";
import { compare } from "page/review/compare.js";
import { keepTypedName } from "page/review/deciding.js";
import { isOpen, ledger } from "page/review/ledger.js";
import { pages, visit } from "page/review/router.js";
import { Gallery, badge, fileName, tellingFolders, tile, whenAndSide } from "page/review/tiles.js";

/** @type {Gallery<Card>} */
const gallery = new Gallery(byId("photos"), 30);
/** @type {Record<string, (card: Card) => boolean>} */
const LISTED = { all: () => true, open: isOpen, aside: (card) => card.name === "" };

// The photo on the desk stays listed, whatever has been decided of it.
function listed() {
  const [wanted, text] = [LISTED[control("show").value], control("find-path").value.trim().toLowerCase()];
  return ledger.queue.filter((card) =>
    (wanted(card) || card === compare.card) && (!text || card.path.toLowerCase().includes(text)));
}

function drawQueue() {
  gallery.show({
    subject: `${control("show").value} ${control("find-path").value}`,
    heading: "",
    items: listed(),
    current: compare.card,
    draw: (card) => {
      const open = () => {
        showList(false);
        visit("photo", card.photo);
      };
      const made = tile(card, [fileName(card), whenAndSide(card)], open, card === compare.card);
      made.lastElementChild?.append(badge(card));
      made.append(span("folders", ...tellingFolders(card).split(/(?<=\/)/).flatMap((part) => [part, element("wbr")])));
      return Object.assign(made, { tabIndex: -1 }); // The arrows go through them.
    },
  });
}

/** @param {number} by */
function stepQueue(by) {
  const cards = listed();
  const to = cards[cards.findIndex((card) => card === compare.wanted) + by];
  if (to) visit("photo", to.photo);
}

/** On a narrow screen the list lies over the desk. @param {boolean} shown */
function showList(shown) {
  byId("photo").classList.toggle("listed", shown);
  byId("list").setAttribute("aria-expanded", `${shown}`);
  if (shown) drawQueue();
}

pages.set("photo", {
  draw(photo, unasked) {
    const card = ledger.cards.get(photo);
    return card && compare.open(card, unasked, drawQueue);
  },
  nearest(photo) {
    const card = ledger.cards.get(photo) ?? ledger.cards.get(compare.card?.photo ?? "") ?? ledger.nextOpen() ?? ledger.queue[0];
    return card ? { page: "photo", subject: card.photo } : { page: "individuals", subject: "" };
  },
  mayLeave: keepTypedName,
});
byId("show").onchange = byId("find-path").oninput = drawQueue;
byId("previous").onclick = () => stepQueue(-1);
byId("next").onclick = () => stepQueue(1);
byId("list").onclick = () => showList(!byId("photo").classList.contains("listed"));
