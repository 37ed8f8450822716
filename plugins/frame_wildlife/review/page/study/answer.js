// The answer: how many animals there are, whether the captures are enough, and who was seen where.
import { button, byId, control, counted, element, fill, options, row, span, table } from "page/common/dom.js";
import { get } from "page/common/session.js";
import { act, pages, redraw, visit } from "page/review/router.js";
import { capturesChart, curveChart, onResize, plan } from "page/study/charts.js";
import { exportFile } from "page/study/exports.js";
import { work } from "page/study/work.js";

const ASKED = ["occasion", "day_starts", "start", "end", "side"];
/** @type {Answer | undefined} */
let answer;
let chosen = "";
let turn = 0;

/** As `Question` of jobs.py. @returns {Record<string, string>} */
const question = () => Object.fromEntries(ASKED.map((key) => [key, control(`ask-${key}`).value]).filter(([, value]) => value));

async function drawAnswer() {
  const own = ++turn;
  /** @type {Answer} */
  const found = await get("sheets/answer", question());
  if (own !== turn) return;
  const { fault, seasons, abundance, captures, occasions, verdict, notes } = found;
  answer = fault ? undefined : found;
  const dates = `${control("ask-start").value} ${control("ask-end").value}`;
  byId("season-field").hidden = seasons.length < 2;
  fill(byId("season"), ...options([[" ", "The latest"]]), ...options(seasons.map((each) => [each.join(" "), each.join(" to ")])));
  control("season").value = dates;
  byId("no-answer").hidden = !fault;
  byId("no-answer").textContent = `There is no answer yet: ${fault}.`;
  byId("answered").hidden = Boolean(fault);
  if (fault) return;

  fill(byId("abundance"),
    abundance && element("strong", {}, counted(abundance.estimate, "animal")),
    abundance && span("", `95% interval ${abundance.low} to ${abundance.high}`));
  byId("seen").textContent = `${counted(captures.length, "individual")} seen, on ${counted(occasions.length, "occasion")}`
    + ` from ${occasions[0]} to ${occasions.at(-1)}. ${verdict}`;
  fill(byId("answer-notes"), ...notes.map((each) => element("li", {}, each)));
  drawDensity();
  drawCharts();
}

function drawDensity() {
  if (!answer) return;
  const { job, result, error } = work.status;
  const asked = /** @type {Record<string, string | null>} */ (job?.question ?? {});
  const current = job?.kind === "density" && job.stamp === answer.stamp && ASKED.every((key) => (asked[key] ?? "") === (question()[key] ?? ""));
  const said = current && (work.running ? "R is at work, which may take some minutes." : result?.said ?? error);
  byId("density").textContent = answer.noDensity || said || "R's package secr estimates it from where each animal was seen.";
  byId("estimate-density").hidden = Boolean(answer.noDensity);
}

function drawCharts() {
  if (!answer) return;
  const { captures, places, occasions } = answer;
  const [name, own] = captures.find(([each]) => each === chosen) ?? captures.reduce((a, b) => (b[1].length > a[1].length ? b : a));
  /** @param {string} each */
  const choose = (each) => {
    chosen = each;
    drawCharts();
    /** @type {SVGElement | null} */ (byId("captures").querySelector("[aria-pressed=true]"))?.focus({ preventScroll: true });
  };
  fill(byId("curve"), curveChart(answer, byId("curve").clientWidth));
  fill(byId("captures"), capturesChart(answer, byId("captures").clientWidth, name, choose));
  const visited = own.flatMap(([, station]) => station ?? []);
  const stations = Object.entries(places).map(([name, place]) => ({ name, place, count: visited.filter((each) => each === name).length }));
  fill(byId("range"),
    row(element("h2", {}, "Where and when"), button(name, () => visit("individual", name), { className: "link", title: "All its photos" })),
    stations.length && plan(stations, byId("range").clientWidth, visited),
    table(["Occasion", "Station"], own.map(([at, station]) => [occasions[at], station ?? "none"])));
}

pages.set("answer", { draw: drawAnswer });
work.watchers.push(drawDensity);
onResize(byId("answer"), drawCharts);
for (const key of ASKED) byId(`ask-${key}`).onchange = () => act(redraw, { quick: true });
byId("season").onchange = () => {
  [control("ask-start").value, control("ask-end").value] = control("season").value.split(" ");
  act(redraw, { quick: true });
};
byId("estimate-density").onclick = () => act(() => work.start({ kind: "density", question: question(), stamp: answer?.stamp }));
for (const each of document.querySelectorAll("[data-export]")) {
  each.addEventListener("click", () => act(() => exportFile(each.getAttribute("data-export") ?? "", question(), answer?.notes)));
}
