// The list of individuals, and the page of each: rename, merge and split.

const individualsGallery = new Gallery(byId("individual-list"), 36);
const photosGallery = new Gallery(byId("individual-photos"), 36);
const picked = new Set();

function drawIndividuals() {
  const typed = tidy(byId("find-name").value);
  const names = typed ? namesLike(typed) : allNames().sort(byText);
  individualsGallery.show({
    subject: typed,
    heading: counted(names.length, "individual"),
    items: names,
    draw: (name) => {
      const photos = ledger.photosOf(name);
      const lines = [name, counted(photos.length, "photo"), dateRange(photos)];
      return Object.assign(tile(photos[0], lines, () => visit("individual", name)), { title: name });
    },
  });
}

function drawIndividual(name) {
  const photos = byDate(ledger.photosOf(name));
  const enable = () => (byId("split").disabled = byId("unname").disabled = picked.size === 0);
  for (const card of picked) if (card.name !== name) picked.delete(card);
  enable();
  byId("individual-name").textContent = name;
  photosGallery.show({
    subject: name,
    heading: joined(counted(photos.length, "photo"), dateRange(photos)),
    items: photos,
    draw: (card) => {
      const lines = [whenAndSide(card) || "no date", fileName(card), tellingFolders(card)];
      return tickable(tile(card, lines, () => visit("photo", card.photo)), card, picked, enable);
    },
  });
}

async function renameIndividual() {
  const old = route.subject;
  const typed = await askName(`Rename ${old}`, "All its photos take the new name.", old, "Rename");
  if (typed === null || typed === old) return;
  const name = existing(typed) ?? (await settleName(typed, { isNew: true, own: old }));
  if (ledger.individuals.has(name)) await mergeInto(old, name);
  else if (name) await replaceName("rename", old, name, `renamed ${old} to ${name}`);
}

async function mergeIndividual() {
  const old = route.subject;
  const typed = await askName(`Merge ${old} into…`, "Which animal is it? That name is kept.", "", "Compare");
  if (!typed) return;
  const kept = existing(typed) ?? namesLike(typed).find((name) => name !== old);
  if (kept && kept !== old) await mergeInto(old, kept);
  else await tell(`No other animal is called ${typed}`);
}

async function mergeInto(old, kept) {
  const rows = [old, kept].flatMap((name) => [
    joined(name, counted(ledger.photosOf(name).length, "photo"), dateRange(ledger.photosOf(name))),
    span("samples", ...ledger.photosOf(name).slice(0, 4).map(thumbnail)),
  ]);
  if (await ask(`Are ${old} and ${kept} one animal?`, rows, [[`Merge into ${kept}`, true]])) {
    await replaceName("merge", old, kept, `merged ${old} into ${kept}`);
  }
}

async function replaceName(kind, old, name, summary) {
  const cards = ledger.photosOf(old);
  await steps.take(summary, cards[0], name, () => source.rename(kind, old, name));
  await announce(summary, cards);
  await show("individual", cards[0].name);
}

async function splitIndividual() {
  const [old, cards] = [route.subject, [...picked]];
  const count = counted(cards.length, "photo");
  const explanation = "Give them a new name, or that of another animal.";
  const typed = await askName(`Split ${count} off ${old}`, explanation, ledger.freshName(cards[0]), "Split");
  const name = typed === null ? null : await settleName(typed, { isNew: true });
  if (name) await movePicked(name, `split ${count} off ${old} as ${name}`);
}

async function movePicked(name, summary) {
  if (await record(new Map([...picked].map((card) => [card, name])), summary)) await redraw();
}

byId("find-name").oninput = drawIndividuals;
byId("rename")?.addEventListener("click", () => act(renameIndividual));
byId("merge")?.addEventListener("click", () => act(mergeIndividual));
byId("split").onclick = () => act(splitIndividual);
byId("unname").onclick = () =>
  act(() => movePicked("", `set ${counted(picked.size, "photo")} of ${route.subject} aside`));
