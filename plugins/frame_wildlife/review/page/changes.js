// Making a change. No change replaces a name that this page has not shown.

let busy = false;

// Run what the user asked for, unless a change or a question is still under way.
// `quick` work only shows something, and so need not hold back the next.
async function act(work, { quick = false } = {}) {
  if (busy) return;
  busy = !quick;
  try {
    await work();
  } catch (error) {
    busy = true;
    await tell("That was not done", error.message);
    await ledger.refresh(compare.card ? [compare.card] : []).then(() => redraw(true)).catch(() => {});
    busy = false;
  }
  if (!quick) busy = false;
}

// `names` maps cards to names. It resolves to whether they were recorded.
async function record(names, summary) {
  const changed = [...names].filter(([card, name]) => card.name !== name);
  if (changed.length === 0) return true;
  const cards = changed.map(([card]) => card);
  const contested = cards.filter((card) => ledger.elsewhere.has(card.photo) && !isOpen(card));
  if (contested.length) {
    const lines = contested.slice(0, 5).map((card) => `${card.path} is now ${card.name || "set aside"}.`);
    const question = `${counted(contested.length, "photo")} had a decision somewhere else meanwhile`;
    if (!(await ask(question, lines, [["Replace it with mine", true]]))) return false;
  }
  const given = changed.filter(([, name]) => name);
  await steps.take(summary, ...changed[0], () => source.name({
    summary,
    names: Object.fromEntries(changed.map(([card, name]) => [card.photo, name])),
    expected: Object.fromEntries(cards.map((card) => [card.photo, card.name])),
    known: Object.fromEntries(given.map(([, name]) => [name, ledger.individuals.has(name)])),
  }));
  for (const [card, name] of changed) card.name = name;
  ledger.index();
  await announce(summary, cards);
  return true;
}

async function announce(summary, cards) {
  say(`${source.saved}: ${summary}.`);
  await ledger.refresh(cards).catch(() => {}); // It is saved, whatever has become of the app since.
}
