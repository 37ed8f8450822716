// Downloading what the catalogue says.
import { tell } from "page/common/dialogs.js";
import { download, say } from "page/common/dom.js";
import { get } from "page/common/session.js";

/**
 * @param {string} name One that sheets.py exports. @param {Record<string, string>} [question]
 * @param {string[]} [known] Notes that the page shows already.
 */
export async function exportFile(name, question, known = []) {
  /** @type {{content: string, notes: string[]}} */
  const { content, notes } = await get(`exports/${name}`, question);
  download(new Blob([Uint8Array.from(atob(content), (each) => each.charCodeAt(0))]), name);
  say(`Downloaded ${name}.`);
  const news = notes.filter((each) => !known.includes(each));
  if (news.length) await tell(`About ${name}`, ...news);
}
