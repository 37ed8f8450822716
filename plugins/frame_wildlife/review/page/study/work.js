// The long job that the app may have under way, which every page shows in its footer.
import { byId, control, joined, say } from "page/common/dom.js";
import { get, post } from "page/common/session.js";
import { ledger } from "page/review/ledger.js";
import { act, isBusy, redraw, route } from "page/review/router.js";

const POLL_MS = 700;
export const JOB_NAMES = {
  add: "Adding photos",
  match: "Matching",
  assess: "Looking for mistakes",
  learn: "Learning",
  density: "Estimating density",
};

export const work = {
  /** @type {Status} */
  status: {},
  /** Each is called when the status has changed. @type {(() => void)[]} */
  watchers: [],
  timer: 0,

  get running() {
    return this.status.state === "running";
  },

  /** @param {Job} job */
  async start(job) {
    await this.take(await post("work", { job }));
  },

  async poll() {
    await this.take(await get("work"));
  },

  /** @param {Status} status */
  async take(status) {
    const [ran, changed] = [this.running, JSON.stringify(status) !== JSON.stringify(this.status)];
    this.status = status;
    clearTimeout(this.timer);
    if (this.running) this.timer = setTimeout(() => this.poll().catch(() => this.take(status)), POLL_MS);
    if (!changed) return;
    if (ran && !this.running) await ended(status);
    drawFooter(status);
    for (const watcher of this.watchers) watcher();
  },
};

/** @param {Status} status */
async function ended({ result, error }) {
  say(result?.said ?? error ?? "Stopped. What was done so far is kept.");
  await ledger.refresh();
  if (!isBusy() && route.page) await redraw(true);
}

/** @param {Status} status */
function drawFooter({ job, progress: [label, done, total] = ["Starting", 0, 0] }) {
  byId("work").hidden = !work.running;
  const count = total && `${done.toLocaleString("en")} of ${total.toLocaleString("en")}`;
  byId("work-label").textContent = joined(job && JOB_NAMES[job.kind], label, count);
  if (total && done < total) Object.assign(byId("work-bar"), { max: total, value: done });
  else byId("work-bar").removeAttribute("value");
  for (const each of document.querySelectorAll(".starts-work")) each.toggleAttribute("disabled", work.running);
}

control("stop").onclick = () => act(async () => work.take(await post("work/stop")), { quick: true });
