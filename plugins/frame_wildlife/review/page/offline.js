// review.html: the review alone, with its decisions as a download.
import { byId, counted, say } from "page/common/dom.js";
import { start } from "page/review/main.js";
import { act, mayLeave, redraw } from "page/review/router.js";
import { source } from "page/source.js";

byId("download").onclick = () => act(async () => {
  if (!(await mayLeave())) return;
  say(`Downloaded ${counted(source.download?.() ?? 0, "decision")}. Give the file to frame confirm.`);
  await redraw();
});
start(() => "photo");
