// The first page of a study: adding cards, what to do next, the long jobs, and the history.
import { ask } from "page/common/dialogs.js";
import {
  button, byId, choice, counted, element, fill, joined, labelled, row, say, span, table, textField,
} from "page/common/dom.js";
import { choosePath } from "page/common/folders.js";
import { get, post } from "page/common/session.js";
import { mergeInto } from "page/review/individuals.js";
import { isOpen, ledger } from "page/review/ledger.js";
import { act, pages, redraw, visit } from "page/review/router.js";
import { undoAction } from "page/review/steps.js";
import { JOB_NAMES, work } from "page/study/work.js";

const STATES = { running: "is under way", stopped: "was stopped", failed: "failed", done: "is done" };

async function drawCards() {
  /** @type {Summary} */
  const { file, empty, other, stations, unlisted, doubts, history } = await get("sheets/summary");
  const open = ledger.queue.filter(isOpen);
  const unsearched = open.filter((card) => !card.verdict).length;
  byId("cards-state").textContent = ledger.cards.size + empty + other
    ? joined(`${counted(ledger.cards.size, "photo")} of animals`, counted(empty, "empty frame"), other && `${other} of people or other species`)
    : "Copy each card into a folder that is named after its station, and add the folder that holds them all.";
  byId("stations-state").textContent = joined(counted(stations, "station"),
    unlisted && `${unlisted} without a position or dates`, doubts && `${counted(doubts, "clock")} to check`);
  byId("names-state").textContent = joined(counted(ledger.individuals.size, "individual"),
    `${counted(open.length, "photo")} to decide`, unsearched && `${unsearched} not yet matched`);
  byId("study-file").textContent = `This study is the file ${file}.`;
  fill(byId("history"), history.length
    ? table(["When", "Change", ""], history.map(({ time, summary, ...done }) => [
      new Date(`${time.replace(" ", "T")}Z`).toLocaleString(), summary,
      button("Undo", () => act(() => undoAction(summary, done).then(() => redraw())), { className: "decides" })]))
    : span("quiet", "Nothing has been decided yet."));
  drawWork();
}

function drawWork() {
  const { job, state, notes = [], result, error } = work.status;
  byId("last-work").hidden = !job;
  if (!job || !state) return;
  const again = button(state === "stopped" ? "Go on" : "Try again", () => act(() => work.start(job)), { className: "primary" });
  fill(byId("last-work"),
    row(element("h2", {}, `${JOB_NAMES[job.kind]} ${STATES[state]}`), ["stopped", "failed"].includes(state) && again),
    error && element("p", { className: "alert" }, error),
    result && element("p", {}, result.said),
    ...(result?.suspects ?? []).map(suspectRow),
    notes.length && element("ul", { className: "notes" }, ...notes.map((each) => element("li", {}, each))));
}

/** One whose names have changed since is left out. @param {Suspect} suspect */
function suspectRow({ kind, identity, other }) {
  const names = [identity, other].filter(Boolean);
  if (!names.every((name) => ledger.individuals.has(name))) return null;
  return row(span("quiet", `Perhaps ${kind}:`),
    ...names.map((name) => button(name, () => visit("individual", name), { className: "link" })),
    kind.startsWith("two names") && button("Compare…", () => act(() => mergeInto(identity, other))));
}

async function addCards() {
  const folder = await choosePath("Where are the cards?", "folder");
  if (!folder) return;
  /** @type {Preview} */
  const found = await get("folders/cards", { path: folder });
  const one = found.stations.length === 1 && !found.stations[0][0];
  const content = choice([["", "Cards from cameras"], ["named", "Photos that I have named, by folder, keyword or table"]]);
  /** @type {[string, string][]} */
  const levels = found.levels.map((name, at) => [`${at + 1}`, `The folders such as “${name}”`]);
  const reading = choice([["0", "As frame reads the folders"], ...levels, ["one", "All are from one station"]], one && found.around ? "one" : "0");
  const [station, species] = [textField(one ? found.around : ""), textField("", "Any")];
  const [stationLabel, stations] = [labelled("Its name", station), element("div", { className: "found" })];

  const drawStations = async () => {
    const level = reading.value;
    stationLabel.hidden = level !== "one";
    /** @type {Preview} */
    const read = Number(level) ? await get("folders/cards", { path: found.path, level }) : found;
    const rows = read.stations.map(([name, count]) => [name || "No station", count.toLocaleString("en")]);
    const shown = level !== "one" && !(content.value && level === "0");
    if (level === reading.value) fill(stations, shown && table(["Station", "Files"], rows));
  };
  content.onchange = reading.onchange = drawStations;
  await drawStations();

  const attempt = () => work.start({
    kind: "add",
    folder: found.path,
    named: Boolean(content.value),
    level: Number(reading.value) || 0,
    station: reading.value === "one" ? station.value : null,
    species: species.value.trim() || null,
  });
  const holds = `${found.path} holds ${counted(found.photos, "photo")} and ${counted(found.videos, "video")}.`
    + " A table of Timelapse's, or a file of MegaDetector's, is used if it lies in that folder.";
  const fields = element("div", { className: "fields" }, labelled("These are", content), labelled("Stations", reading),
    stationLabel, labelled("Species, by a table or classifier", species));
  await ask("Add these cards?", [holds, fields, stations], [["Add them", true]], { attempt });
}

function learn() {
  const minutes = choice([["20", "20 minutes"], ["5", "5 minutes"], ["60", "An hour"], ["240", "Four hours"]]);
  const explanation = "frame learns from your names what tells these animals apart, and keeps the result only if it"
    + " matches better. That needs about 60 photos of 12 animals, each seen on two visits or more.";
  const attempt = () => work.start({ kind: "learn", minutes: Number(minutes.value) });
  return ask("Learn from the names?", [explanation, labelled("For about", minutes)], [["Learn", true]], { attempt });
}

pages.set("cards", { draw: drawCards });
work.watchers.push(drawWork);
byId("add-cards").onclick = () => act(addCards);
byId("match").onclick = () => act(() => work.start({ kind: "match" }));
byId("assess").onclick = () => act(() => work.start({ kind: "assess" }));
byId("learn").onclick = () => act(learn);
byId("back-up").onclick = () => act(async () => say(`Backed up to ${(await post("backups")).file}`));
for (const link of document.querySelectorAll("[data-visit]")) {
  link.addEventListener("click", () => visit(link.getAttribute("data-visit") ?? ""));
}
