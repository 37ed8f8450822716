// What the buttons of the queue mean. A typed name is always used, or asked about.

function decide(control, work) {
  if (!compare.card) return;
  if (isReady(byId(control))) act(work);
  else if (!busy) say("Look at this photo first, then decide.");
}

async function sameAnimal() {
  const [{ beside }, animal] = [compare, compare.nameBeside()];
  const typed = search.typed();
  if (typed && animal && existing(typed) !== animal) {
    const choices = [[`Name it ${typed}`, typedName], [`Name it ${animal}`, () => give(animal)]];
    const chosen = await ask(`You typed ${typed}, but ${animal} is beside it`, [], choices);
    return chosen?.();
  }
  if (!beside) return typed ? typedName() : say("Choose a candidate first, or find an animal by name.");
  if (animal) return give(animal);
  // Two unnamed photos of one animal: its name goes to both, and to both their groups.
  const joining = [beside, ...ledger.matesOf(beside).filter(isOpen)];
  const name = typed ? await settleName(typed) : compare.card.name || ledger.freshName(compare.card);
  return name && give(name, { joining, proposed: !typed && !compare.card.name });
}

async function newAnimal() {
  if (search.typed()) return typedName({ isNew: true });
  const chosen = await strangersName(compare.card);
  return chosen && give(chosen.name, chosen);
}

// A fresh name, unless the user says that it is an animal that others of its group are named as.
async function strangersName(card) {
  const fresh = { name: ledger.freshName(card), proposed: true };
  const names = isOpen(card) ? ledger.groupNames(card).slice(0, 3) : [];
  if (names.length === 0) return fresh;
  const choices = names.map((name) => [`It is ${name}`, { name, proposed: false }]);
  const question = `Other photos of its group are named ${names.join(" and ")}`;
  return ask(question, [], [...choices, ["It is another animal", fresh]]);
}

async function typedName(options) {
  const name = await settleName(search.typed(), options);
  return name && give(name, options);
}

async function setAside() {
  if (search.typed()) {
    const question = `You typed ${search.typed()}`;
    const chosen = await ask(question, [], [[`Name it ${search.typed()}`, "name"], ["Set it aside", "aside"]]);
    if (chosen !== "aside") return chosen && typedName();
  }
  const { card } = compare;
  if (await record(new Map([[card, ""]]), `set ${fileName(card)} aside`)) await moveOn();
}

// Name the photo on the desk and, once the user has seen them, the undecided photos of its group.
async function give(name, { joining = [], proposed = false, stay = false } = {}) {
  const { card } = compare;
  const mates = card.name === null ? ledger.matesOf(card).filter(isOpen) : [];
  const cards = [...new Set([card, ...mates, ...joining])];
  const ticked = new Set(cards.filter((each) => !mates.includes(each) || compare.ticked.has(each)));
  if (!(await nameTogether(cards, ticked, name, proposed))) return false;
  if (stay) search.clear();
  else await moveOn();
  return true;
}

// Those that are left out are set aside, so that Accept does not put them back into the group.
async function nameTogether(cards, ticked, name, proposed) {
  if (cards.length > 1 || route.page !== "photo") {
    const answer = await askPhotos(cards, ticked, name, proposed);
    if (!answer) return false;
    if (answer.alone) [cards, ticked] = [[cards[0]], new Set([cards[0]])];
    if (proposed && answer.name !== name) name = await settleName(answer.name, { isNew: true });
    if (!name) return false;
  }
  const what = ticked.size === 1 ? fileName([...ticked][0]) : counted(ticked.size, "photo");
  const names = new Map(cards.map((each) => [each, ticked.has(each) ? name : each.name || ""]));
  return record(names, `named ${what} ${name}`);
}

async function moveOn() {
  search.clear();
  const next = ledger.nextOpen(compare.card);
  await show("photo", (next ?? compare.card).photo, true);
  if (!next) say(`${byId("status").textContent} Nothing is left to decide.`);
}

// Before anything that would lose a typed name. It resolves to whether to go on.
async function mayLeave() {
  const typed = search.typed();
  if (!typed || route.page !== "photo") return true;
  const question = `You typed ${typed} for ${fileName(compare.card)}`;
  const chosen = await ask(question, [], [[`Name it ${typed}`, "name"], ["Discard the name", "discard"]], "Stay");
  if (chosen === "name") return typedName({ stay: true });
  if (chosen) search.clear();
  return Boolean(chosen);
}

// What `identify` or `group` proposed for a photo, unless the user's own decisions speak against it.
// Once part of a group is named, the rest may be that animal or another, and only a look can tell.
function proposal(card) {
  if (card.verdict !== "new") return ledger.likelyName(card);
  return ledger.groupNames(card).length ? null : ledger.freshName(card);
}

async function acceptVerdicts() {
  const open = ledger.queue.filter(isOpen);
  const names = new Map(open.map((card) => [card, proposal(card)]).filter(([, name]) => name));
  if (names.size === 0) return say("No verdict is left to accept: any undecided photo needs a look.");
  const strangers = [...names.values()].filter((name) => !ledger.individuals.has(name));
  const aside = ledger.queue.filter((card) => card.name === "").length;
  const unclear = open.filter((card) => card.verdict === "unclear").length;
  const lines = [
    `${names.size - strangers.length} go to animals in the catalogue, and ${strangers.length} to`
      + ` ${counted(new Set(strangers).size, "new animal")}. One Undo takes them all back.`,
    `Left as they are: ${open.length - names.size - unclear} doubtful, ${unclear} unclear, and ${aside} set aside.`,
  ];
  const count = counted(names.size, "photo");
  if (!(await ask(`Name ${count} without looking at them?`, lines, [[`Name ${count}`, true]]))) return;
  if (!(await record(names, `accepted the verdicts on ${count}`))) return;
  await (route.page === "photo" && names.has(compare.card) ? moveOn() : redraw(true));
}

byId("same").onclick = () => decide("same", sameAnimal);
byId("new").onclick = () => decide("new", newAnimal);
byId("aside").onclick = () => decide("aside", setAside);
byId("naming").onsubmit = (event) => {
  event.preventDefault();
  if (search.chosen >= 0) search.pick(search.found[search.chosen]);
  else if (search.typed()) act(typedName);
};
