// The app: the review, among the pages of a whole study.
import { ledger } from "page/review/ledger.js";
import { start } from "page/review/main.js";
import "page/study/answer.js";
import "page/study/cards.js";
import "page/study/frames.js";
import "page/study/stations.js";
import { work } from "page/study/work.js";

start(async () => {
  await work.poll();
  const unfinished = work.status.state && work.status.state !== "done";
  return ledger.queue.length && !unfinished ? "photo" : "cards";
});
