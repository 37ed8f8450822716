// The page of photos that may be named together: proposed groups, or whole encounters.
import { button, byId, control, counted, element, row, span } from "page/common/dom.js";
import { nameTogether, strangersName } from "page/review/changes.js";
import { isOpen, ledger } from "page/review/ledger.js";
import { act, pages, redraw, visit } from "page/review/router.js";
import { Gallery, countAndDates, fileName, tellingFolders, tile, whenAndSide } from "page/review/tiles.js";

/** @type {Gallery<Card[]>} */
const gallery = new Gallery(byId("group-list"), 6);
const SHOWN_OF_A_GROUP = 12;

const byEncounter = () => control("grouping").value === "encounter";

function drawGroups() {
  const all = byEncounter() ? ledger.encounters : ledger.groups;
  const waiting = [...all.values()].filter((cards) => cards.length > 1 && cards.some(isOpen));
  const heading = byEncounter()
    ? `${counted(waiting.length, "encounter")}. Each may show one animal from all sides, or several animals.`
    : `${counted(waiting.length, "group")} of photos that may each show one animal`;
  gallery.show({
    subject: byEncounter(),
    heading: waiting.length ? heading : "Nothing is waiting here. Any photos that stand alone are in the queue.",
    items: waiting.sort((a, b) => b.length - a.length),
    draw: groupRow,
  });
}

/** @param {Card[]} cards */
async function nameGroup(cards) {
  const open = cards.filter(isOpen);
  // A photo of an encounter may lead to a name: its own, or one that its group has.
  const leads = byEncounter() ? cards.flatMap((card) => [ledger.likelyName(card) || [], ledger.groupNames(card)].flat()) : undefined;
  const chosen = await strangersName(open[0], leads && [...new Set(leads)]);
  const leftOut = byEncounter() ? null : "";
  if (chosen && (await nameTogether(open, new Set(open), chosen.name, chosen.proposed, leftOut))) await redraw();
}

/** @param {Card[]} cards */
function groupRow(cards) {
  const open = cards.filter(isOpen);
  const tiles = cards.slice(0, SHOWN_OF_A_GROUP).map((card) => {
    const line = isOpen(card) ? whenAndSide(card) : card.name || "set aside";
    return tile(card, [fileName(card), line], () => visit("photo", card.photo));
  });
  const more = cards.length - tiles.length;
  return element("article", {},
    row(
      element("strong", {}, byEncounter() ? tellingFolders(cards[0]) : cards[0].group),
      span("quiet", countAndDates(cards)),
      button("Compare", () => visit("photo", open[0].photo)),
      button(`Name ${counted(open.length, "photo")}…`, () => act(() => nameGroup(cards)), { className: "primary" })),
    element("div", { className: "tiles" }, ...tiles, more && span("quiet", `and ${more} more`)));
}

pages.set("groups", { draw: drawGroups });
byId("grouping").onchange = drawGroups;
