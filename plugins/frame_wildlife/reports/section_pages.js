// Shows one page of a section at a time. Without scripts, all are shown one after another.
for (const section of document.querySelectorAll(".pages:has(.list)")) {
  const search = section.querySelector("input");
  const rows = [...section.querySelectorAll(".list tbody tr")];
  const pages = [...section.querySelectorAll("article")];
  const plain = (text) => text.normalize("NFD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const words = rows.map((row) => [0, 1].map((cell) => plain(row.cells[cell].textContent)));

  const show = (chosen) =>
    rows.forEach((row, at) => {
      row.classList.toggle("chosen", at === chosen);
      pages[at].hidden = at !== chosen;
    });
  const follow = () => {
    const linked = pages.findIndex((page) => `#${page.id}` === location.hash);
    if (linked < 0) return false;
    show(linked);
    pages[linked].scrollIntoView();
    return true;
  };

  search.hidden = false;
  search.addEventListener("input", () => {
    const wanted = plain(search.value);
    rows.forEach((row, at) => {
      row.hidden = !words[at][0].includes(wanted) && !words[at][1].startsWith(wanted);
    });
    const exact = words.findIndex(([name]) => name === wanted);
    show(exact >= 0 ? exact : rows.findIndex((row) => !row.hidden));
    section.querySelector(".none").hidden = rows.some((row) => !row.hidden);
  });
  rows.forEach((row, at) => row.addEventListener("click", () => show(at)));
  addEventListener("hashchange", follow);
  if (!follow()) show(0);
}
