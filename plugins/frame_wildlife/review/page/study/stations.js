// The stations: where they are, when they worked, and which of their clocks look wrong.
import { button, byId, control, counted, element, fill, span, table } from "page/common/dom.js";
import { get } from "page/common/session.js";
import { act, pages, visit } from "page/review/router.js";
import { effortChart, onResize, plan } from "page/study/charts.js";
import { exportFile } from "page/study/exports.js";
import { mend, shiftClock } from "page/study/mending.js";
import { editStation } from "page/study/station_form.js";

const DATED_BY = { table: "", cards: " (by its cards)", "": " (assumed)" };
/** @type {Stations} */
let sheet = { revision: 0, unplaced: 0, doubts: [], stations: [] };

async function drawStations() {
  sheet = await get("sheets/stations");
  const { doubts, stations, unplaced, revision } = sheet;
  /** @param {string} said @param {...Child} remedies */
  const alert = (said, ...remedies) => element("div", { className: "row wraps alert" }, span("", said), ...remedies);
  /** @param {string} name */
  const edit = (name) => act(() => editStation(stations.find((each) => each.name === name) ?? null, revision));
  fill(byId("doubts"),
    ...doubts.map((each) => alert(each.said,
      button("Shift the clock…", () => act(() => shiftClock(each.ends, each))),
      button("Edit its dates…", () => edit(each.station), { title: "If the clock is right, as on the next survey" }))),
    unplaced && stations.length && alert(`${counted(unplaced, "photo")} at no station.`, button("Show them", () => visit("frames", "\n"))));
  fill(byId("station-list"), stations.length && table(
    ["Station", "Position", "Cameras", "Days worked", "Frames", "Animals", "Individuals", ""],
    stations.map((each) => [
      button(each.name, () => visit("frames", each.name), { className: "link", title: "Its photos" }),
      positionOf(each), each.cameras, `${each.days}${DATED_BY[each.datedBy]}`,
      ...[each.frames, each.animals, each.individuals].map((count) => count.toLocaleString("en")),
      button("Edit…", () => edit(each.name), { ariaLabel: `Edit ${each.name}` })])));
  drawCharts();
}

/** @param {Station} station */
function positionOf({ position }) {
  if (!position) return span("missing", "none");
  const [north, east, inDegrees] = position;
  return inDegrees ? `${north.toFixed(5)}°, ${east.toFixed(5)}°` : `x ${Math.round(east)}, y ${Math.round(north)}`;
}

function drawCharts() {
  const [map, effort, { stations }] = [byId("plan"), byId("effort"), sheet];
  const placed = stations.flatMap(({ name, place, animals }) => (place ? [{ name, place, count: animals }] : []));
  fill(map, placed.length ? plan(placed, map.clientWidth)
    : span("quiet", "There is no plan until the stations have positions, all in degrees or all in metres. Load a table, or edit each."));
  fill(effort, stations.some((each) => each.spells.length) ? effortChart(stations, effort.clientWidth) : span("quiet", "No station has dates yet."));
}

/** @param {File} file */
async function loadTable(file) {
  const reader = new FileReader();
  await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }).readAsDataURL(file));
  const content = `${reader.result}`.replace(/^data:(.*,)?/, "");
  await mend(`loaded the stations of ${file.name}`, { kind: "stations", name: file.name.slice(-100), content });
}

pages.set("stations", { draw: drawStations });
onResize(byId("stations"), drawCharts);
byId("load-stations").onclick = () => byId("station-file").click();
byId("station-file").onchange = () => {
  const [file] = control("station-file").files ?? [];
  control("station-file").value = ""; // So that the same file can be chosen again, once it is corrected.
  if (file) act(() => loadTable(file));
};
// This button can be pressed before the page has its sheet.
byId("add-station").onclick = () => act(() => drawStations().then(() => editStation(null, sheet.revision)));
byId("save-stations").onclick = () => act(() => exportFile("stations.csv"));
