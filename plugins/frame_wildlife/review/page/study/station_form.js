// Typing in a station: its position, and when each of its cameras worked.
import { ask } from "page/common/dialogs.js";
import { button, choice, element, labelled, row, textField } from "page/common/dom.js";
import { mend } from "page/study/mending.js";

const DATE = "YYYY-MM-DD";

/** A list of forms that grows and shrinks. Each form has its element, and gives its value.
 * @template T */
class Forms {
  host = element("div", { className: "forms" });
  /** @type {Map<Element, () => T>} */ values = new Map();

  /** @param {HTMLElement} form @param {() => T} value */
  add(form, value) {
    this.values.set(form, value);
    this.host.append(form);
  }

  read() {
    return [...this.host.children].map((form) => /** @type {() => T} */ (this.values.get(form))());
  }
}

/** @param {Forms<Deployment>} forms @param {Deployment} [held] */
function addDeployment(forms, held = { station: "", camera: "", start: "", end: "", breakdowns: [], label: "" }) {
  const [camera, start, end] = [textField(held.camera), textField(held.start, DATE), textField(held.end, DATE)];
  /** @type {Forms<Dates>} */
  const breakdowns = new Forms();
  /** @param {Dates} dates */
  const addBreakdown = (dates) => {
    const [first, last] = dates.map((each) => textField(each, DATE));
    /** @type {HTMLElement} */
    const form = row(labelled("Broken from", first), labelled("Broken until", last), button("Delete", () => form.remove()));
    breakdowns.add(form, () => [first.value, last.value]);
  };
  held.breakdowns.forEach(addBreakdown);
  /** @type {HTMLElement} */
  const form = element("article", {},
    row(labelled("Camera", camera), labelled("Set on", start), labelled("Fetched on", end)),
    breakdowns.host,
    row(button("Add a breakdown", () => addBreakdown(["", ""])), button("Delete this stay", () => form.remove())));
  forms.add(form, () => ({ ...held, camera: camera.value, start: start.value, end: end.value, breakdowns: breakdowns.read() }));
}

/** @param {HTMLInputElement[]} fields @param {boolean} inDegrees */
function positionIn(fields, inDegrees) {
  const typed = fields.map((each) => each.value.trim().replace(",", ".").replace("−", "-").replace(/°$/, ""));
  if (typed.every((each) => !each)) return null;
  if (typed.some((each) => !each || !Number.isFinite(Number(each)))) throw new Error("A position takes two decimal numbers.");
  return [...typed.map(Number), inDegrees];
}

/** @param {Station | null} station @param {number} revision That of the catalogue, as the page shows it. */
export async function editStation(station, revision) {
  const [north = "", east = "", inDegrees = true] = station?.position ?? [];
  const [name, axes] = [textField(station?.name ?? ""), [north, east].map((each) => textField(`${each}`))];
  const units = choice([["degrees", "Degrees"], ["metres", "Metres"]], inDegrees ? "degrees" : "metres");
  /** @type {Forms<Deployment>} */
  const stays = new Forms();
  for (const each of station?.deployments.length ? station.deployments : [undefined]) addDeployment(stays, each);

  /** @param {string} answer */
  const attempt = (answer) => {
    const change = { kind: "station", old: station?.name, revision };
    if (answer === "delete") return mend(`deleted the station ${station?.name}`, change);
    const position = positionIn(axes, units.value === "degrees");
    const typed = { station: { name: name.value, position, usage: station?.usage ?? [] }, deployments: stays.read() };
    return mend(`changed the station ${name.value}`, { ...change, ...typed });
  };
  const form = element("div", { className: "forms scrolls" },
    row(labelled("Name", name), labelled("Position in", units)),
    row(labelled("Latitude, or y", axes[0]), labelled("Longitude, or x", axes[1])),
    stays.host, row(button("Add a camera or a stay", () => addDeployment(stays))));
  /** @type {[string, string][]} */
  const choices = station && !station.frames ? [["Save", "save"], ["Delete the station", "delete"]] : [["Save", "save"]];
  const hint = station && "Its photos follow it to a new name. Under the name of another station, the two become one.";
  await ask(station ? `Station ${station.name}` : "A new station", [hint, form], choices, { attempt });
}
