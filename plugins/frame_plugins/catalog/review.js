"use strict";
// Users' text reaches the page only through textContent and value, so it is never markup.

const byId = (id) => document.getElementById(id);
const { storageKey, photos, pictures, names } = JSON.parse(byId("data").textContent);
const SIDE = 500; // The box that each picture of the pair fits, in the drawing's units.
const GAP = 20;

let decisions = stored();
let current = Math.max(0, photos.findIndex((each) => !decisions[each.photo]));
let compared = 0;
let showPoints = true;

function stored() {
  return JSON.parse(localStorage.getItem(storageKey) ?? "{}");
}

function save(changes) {
  decisions = { ...stored(), ...changes }; // Another tab may have the same page open.
  localStorage.setItem(storageKey, JSON.stringify(decisions));
  drawList();
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function setAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
  return target;
}

function shape(tag, attributes) {
  return setAttributes(document.createElementNS(byId("pair").namespaceURI, tag), attributes);
}

function place(id, photo, left, height) {
  const picture = pictures[photo];
  const scale = SIDE / Math.max(picture.width, picture.height);
  const box = { width: picture.width * scale, height: picture.height * scale };
  Object.assign(box, { x: left + (SIDE - box.width) / 2, y: (height - box.height) / 2 });
  setAttributes(byId(id), { ...box, href: picture.uri });
  return (x, y) => [box.x + x * box.width, box.y + y * box.height];
}

function drawPair(photo, candidate) {
  const shapes = [photo, candidate].map((each) => pictures[each.photo]);
  const height = SIDE * Math.max(...shapes.map((each) => Math.min(1, each.height / each.width)));
  byId("pair").setAttribute("viewBox", `0 0 ${2 * SIDE + GAP} ${height}`);
  const onLeft = place("left", photo.photo, 0, height);
  const onRight = place("right", candidate.photo, SIDE + GAP, height);
  const marks = (showPoints ? candidate.points : []).flatMap(([x, y, otherX, otherY]) => {
    const [[x1, y1], [x2, y2]] = [onLeft(x, y), onRight(otherX, otherY)];
    return [
      shape("line", { x1, y1, x2, y2 }),
      shape("circle", { cx: x1, cy: y1, r: 2.5 }),
      shape("circle", { cx: x2, cy: y2, r: 2.5 }),
    ];
  });
  byId("points").replaceChildren(...marks);
}

function card(photo, lines, properties) {
  const picture = element("img", { src: pictures[photo].uri, alt: "" });
  const captions = lines.map((line) => element("span", { textContent: line, title: line }));
  return element("button", { className: "card", ...properties }, picture, ...captions);
}

function drawList() {
  photos.forEach((each, index) => {
    const name = decisions[each.photo];
    byId("photos").children[index].lastChild.textContent = name ? `✓ ${name}` : "";
  });
  const decided = photos.filter((each) => decisions[each.photo]).length;
  byId("progress").textContent = `${decided} of ${photos.length} decided`;
}

function show(index, rank = 0) {
  byId("photos").children[current].ariaCurrent = false;
  current = Math.min(Math.max(index, 0), photos.length - 1);
  byId("photos").children[current].ariaCurrent = true;
  byId("photos").children[current].scrollIntoView({ block: "nearest" });

  const photo = photos[current];
  compared = Math.min(Math.max(rank, 0), photo.candidates.length - 1);
  const candidate = photo.candidates[compared];
  byId("path").textContent = photo.path;
  byId("details").textContent = photo.details;
  byId("other-name").textContent = `${candidate.identity}: ${candidate.matched} matched points`;
  byId("other-path").textContent = candidate.path;
  byId("name").value = decisions[photo.photo] ?? "";
  drawPair(photo, candidate);

  byId("candidates").replaceChildren(...photo.candidates.map((each, at) =>
    card(each.photo, [`${at + 1}. ${each.identity}`, `score ${each.score.toFixed(2)}`], {
      ariaCurrent: at === compared,
      onclick: () => show(current, at),
    })));
  const mates = photos.filter((each) => each !== photo && each.newName === photo.newName);
  byId("group").hidden = mates.length === 0;
  byId("mates").replaceChildren(...mates.map((each) =>
    card(each.photo, [each.path, decisions[each.photo] ?? "undecided"], {
      onclick: () => show(photos.indexOf(each)),
    })));
}

function decide(name) {
  save({ [photos[current].photo]: name || undefined });
  show(name ? current + 1 : current);
}

function choose(rank) {
  const candidate = photos[current].candidates[rank];
  if (candidate) decide(candidate.identity);
}

function acceptVerdicts() {
  const open = photos.filter((each) => each.verdict !== "review" && !decisions[each.photo]);
  const proposed = (each) => (each.verdict === "known" ? each.candidates[0].identity : each.newName);
  save(Object.fromEntries(open.map((each) => [each.photo, proposed(each)])));
  show(current, compared);
}

// The guard of frame.write_table, which `frame confirm` takes off again.
function cell(text) {
  const formula = /^'*[=+\-@\t\r]/.test(text) && !/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text);
  return `"${formula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function download() {
  const rows = photos
    .filter((each) => decisions[each.photo])
    .map((each) => [each.path, decisions[each.photo], each.photo].map(cell).join(",") + "\n");
  const file = new Blob(["path,identity,photo\n", ...rows], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: "DECISIONS.csv" }).click();
}

const KEYS = {
  arrowleft: () => show(current - 1),
  arrowright: () => show(current + 1),
  arrowup: () => show(current, compared - 1),
  arrowdown: () => show(current, compared + 1),
  enter: () => choose(compared),
  n: () => decide(photos[current].newName),
  t: () => byId("name").select(),
  backspace: () => decide(""),
  p: () => { showPoints = !showPoints; show(current, compared); },
  d: download,
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") event.target.blur();
  if (event.target === byId("name")) return;
  if (event.key === "Enter" && event.target.matches("button")) return;
  const isRank = /^[1-9]$/.test(event.key);
  const action = isRank ? () => choose(event.key - 1) : KEYS[event.key.toLowerCase()];
  if (action) {
    event.preventDefault();
    action();
  }
});
// A button that the mouse pressed must not keep Enter for itself.
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
window.addEventListener("storage", () => { decisions = stored(); drawList(); });

byId("same").onclick = KEYS.enter;
byId("new").onclick = KEYS.n;
byId("clear").onclick = KEYS.backspace;
byId("accept").onclick = acceptVerdicts;
byId("download").onclick = download;
byId("naming").onsubmit = (event) => {
  event.preventDefault();
  byId("name").blur();
  decide(byId("name").value.trim());
};
byId("names").append(...names.map((value) => element("option", { value })));
byId("photos").append(...photos.map((each, index) =>
  element("button", { onclick: () => show(index), title: each.path },
    element("span", { textContent: each.path }),
    element("span", { textContent: each.verdict, className: `verdict ${each.verdict}` }),
    element("span", { className: "decided" }))));
drawList();
show(current);
