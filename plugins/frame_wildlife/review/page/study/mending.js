// Correcting photos: their dates, sides and stations, and removing them. Each is a step to undo.
import { ask } from "page/common/dialogs.js";
import { choice, counted, element, labelled, say, span, textField, withAttributes } from "page/common/dom.js";
import { get, send } from "page/common/session.js";
import { ledger } from "page/review/ledger.js";
import { redraw } from "page/review/router.js";
import { takeStep } from "page/review/steps.js";
import { fileName, thumbnail } from "page/review/tiles.js";

const MOMENT = "YYYY-MM-DD hh:mm";

/** One of changes.py. @param {string} summary @param {{kind: string, [field: string]: unknown}} change */
export async function mend(summary, change) {
  const changed = await takeStep(summary, () => send(change));
  await ledger.refreshAsOwn().then(() => redraw()).catch(() => {}); // It is saved, whatever follows.
  say(changed ? `Saved: ${summary}.` : "That was so already.");
}

/** @param {Pictured[]} frames */
const these = (frames) => (frames.length === 1 ? fileName(frames[0]) : counted(frames.length, "photo"));
/** @param {Pictured[]} frames */
const keys = (frames) => frames.map((each) => each.photo);

/** @param {Timed[]} frames */
export async function changeDetails(frames) {
  /** @type {Stations} */
  const { stations } = await get("sheets/stations");
  const date = textField("", frames.length === 1 && frames[0].taken ? frames[0].taken : MOMENT);
  const side = choice([["keep", "As it is"], ["left", "Left"], ["right", "Right"], ["", "Not known"]]);
  const station = withAttributes(textField("", "As it is"), { list: "station-names" });
  const names = element("datalist", { id: "station-names" }, ...stations.map(({ name }) => element("option", { value: name })));
  const attempt = () => {
    const cells = {
      ...(date.value.trim() && { date: date.value }),
      ...(side.value !== "keep" && { side: side.value }),
      ...(station.value.trim() && { station: station.value }),
    };
    const changed = Object.keys(cells).join(" and ");
    if (!changed) throw new Error("Give a date, a side or a station.");
    return mend(`changed the ${changed} of ${these(frames)}`, { kind: "correct", photos: keys(frames), cells });
  };
  const fields = element("div", { className: "fields" }, labelled("Date", date), labelled("Side", side), labelled("Station", station), names);
  const hint = "What you leave empty stays as it is. A date without a time keeps the time of day.";
  await ask(`Change ${these(frames)}`, [hint, fields], [["Change", true]], { attempt });
}

/**
 * Shift these frames, or with a `doubt` all of their card that ran on the same clock.
 * @param {Timed[]} frames In order of time. @param {Doubt} [doubt]
 */
export async function shiftClock(frames, doubt) {
  const ends = [...new Set([frames[0], frames[frames.length - 1]])];
  const which = choice(ends.map((each, at) => [`${at}`, `The ${at ? "last" : "first"}: ${fileName(each)}, ${each.taken}`]));
  const [trueTime, by] = [textField("", MOMENT), textField("", "+1h, -12h or +365d")];
  const scope = choice([["", `Only ${these(frames)}`], ["card", "Every frame of its card"]], doubt ? "card" : "");
  const attempt = () => {
    if (Boolean(trueTime.value.trim()) === Boolean(by.value.trim())) throw new Error("Give either the true time, or the shift.");
    const photos = keys([ends[Number(which.value)], ...frames]);
    const what = scope.value ? `the card of ${fileName(ends[Number(which.value)])}` : these(frames);
    const shift = { true_time: trueTime.value, by: by.value.trim(), whole_card: Boolean(scope.value) };
    return mend(`shifted the clock of ${what}`, { kind: "shift", photos: [...new Set(photos)], ...shift });
  };
  const hint = "Say when one frame was really taken, and the others move with it. The last frame of a card often shows"
    + " whoever fetched it, at a time that is in your field notes."
    + (doubt?.guess ? ` By the rest of the study, the first may have been taken at about ${doubt.guess}.` : "");
  const fields = element("div", { className: "fields" }, labelled("Frame", which), labelled("Its true time", trueTime),
    labelled("Or shift by", by), !doubt && labelled("Shift", scope));
  const question = `Shift the clock of ${doubt ? counted(doubt.count, "frame") : these(frames)}`;
  await ask(question, [hint, span("samples", ...ends.map(thumbnail)), fields], [["Shift", true]], { attempt });
}

/** @param {"remove" | "restore"} kind @param {Pictured[]} frames */
export async function moveFrames(kind, frames) {
  const named = frames.filter((each) => ledger.cards.get(each.photo)?.name).length;
  if (named) {
    const loss = `${counted(named, "photo")} will lose its name, and count as no capture. Undo brings both back.`;
    if (!(await ask(`Remove ${these(frames)}?`, [loss], [["Remove", true]]))) return;
  }
  await mend(`${kind}d ${these(frames)}`, { kind, photos: keys(frames) });
}
