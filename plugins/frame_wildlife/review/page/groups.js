// The page of proposed groups.

const groupGallery = new Gallery(byId("group-list"), 6);
const SHOWN_OF_A_GROUP = 12;

function drawGroups() {
  const waiting = [...ledger.groups.values()].filter((cards) => cards.length > 1 && cards.some(isOpen));
  groupGallery.show({
    heading: waiting.length
      ? `${counted(waiting.length, "group")} of photos that may each show one animal`
      : "No group is waiting. frame group and frame identify propose them.",
    items: waiting.sort((a, b) => b.length - a.length),
    draw: groupRow,
  });
}

function groupRow(cards) {
  const open = cards.filter(isOpen);
  const name = async () => {
    const chosen = await strangersName(open[0]);
    if (chosen && (await nameTogether(open, new Set(open), chosen.name, chosen.proposed))) await redraw();
  };
  const tiles = cards.slice(0, SHOWN_OF_A_GROUP).map((card) => {
    const line = isOpen(card) ? whenAndSide(card) : card.name || "set aside";
    return tile(card, [fileName(card), line], () => visit("photo", card.photo));
  });
  const more = cards.length - tiles.length;
  return element("article", {},
    element("div", { className: "row" },
      element("strong", {}, cards[0].group),
      span("quiet", joined(counted(cards.length, "photo"), dateRange(cards))),
      button("Compare", () => visit("photo", open[0].photo)),
      button(`Name ${counted(open.length, "photo")}…`, () => act(name), { className: "primary" })),
    element("div", { className: "tiles" }, ...tiles, more && span("quiet", `and ${more} more`)));
}
