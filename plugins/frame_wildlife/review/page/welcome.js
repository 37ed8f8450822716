// The first page of the app, on which a study is begun or opened.
import { tell } from "page/common/dialogs.js";
import { button, byId, control, fill, messageOf, row, span } from "page/common/dom.js";
import { choosePath } from "page/common/folders.js";
import { get, post } from "page/common/session.js";

/** @param {{file?: string, name?: string, practice?: boolean}} study */
async function open(study) {
  try {
    await post("studies", study);
    location.assign("./");
  } catch (error) {
    await tell("That study was not opened", messageOf(error));
  }
}

byId("begin").onsubmit = (event) => {
  event.preventDefault();
  open({ name: control("study-name").value });
};
byId("practise").onclick = async () => {
  control("practise").disabled = true; // Drawing them takes a few seconds.
  await open({ practice: true });
  control("practise").disabled = false;
};
byId("browse").onclick = async () => {
  const file = await choosePath("Which study?", "catalog");
  if (file) await open({ file });
};

/** @type {{folder: string, studies: {name: string, file: string, changed: number}[]}} */
const { folder, studies } = await get("studies");
byId("folder").textContent = `A study is one file. New ones are kept in ${folder}.`;
fill(byId("studies"), ...studies.map(({ name, file, changed }) => row(
  button(name, () => open({ file }), { className: "link", title: file }),
  span("quiet", `changed ${new Date(1000 * changed).toLocaleString()}`))));
