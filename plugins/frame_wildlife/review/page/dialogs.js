// Questions. Each resolves to the answer, or to null if it is cancelled.

// `choices` are [label, answer], and the first is the one that Enter gives. `cancel` may be null.
function ask(question, content, choices, cancel = "Cancel") {
  return new Promise((resolve) => {
    const close = (answer) => {
      dialog.close();
      dialog.remove();
      resolve(answer);
    };
    const answers = choices.map(([label, answer], at) =>
      button(label, (event) => isReady(event.currentTarget) && close(answer),
        { className: at ? "decides" : "decides primary" }));
    const leave = cancel && button(cancel, () => close(null), { className: "decides" });
    const dialog = element("dialog", { oncancel: () => close(null) },
      element("h2", {}, question),
      ...content.map((each) => (typeof each === "string" ? element("p", {}, each) : each)),
      element("div", { className: "row answers" }, leave, ...answers.toReversed()));
    dialog.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing || !event.target.matches("input")) return;
      event.preventDefault();
      answers[0].click();
    };
    answers.forEach((each) => setReady(each, false));
    settled().then(() => answers.forEach((each) => setReady(each, true)));
    document.body.append(withAttributes(dialog, { "aria-label": question }));
    dialog.showModal();
    (dialog.querySelector("input[type=text]") ?? answers[0] ?? leave).focus();
    dialog.querySelector("input[type=text]")?.select();
  });
}

const tell = (heading, ...content) => ask(heading, content, [], "Close");

function nameField(value) {
  const field = element("input", { type: "text", value, autocomplete: "off", spellcheck: false });
  field.oninput = () => byId("names").replaceChildren(
    ...namesLike(field.value).slice(0, 20).map((name) => element("option", { value: name })));
  field.oninput();
  withAttributes(field, { list: "names", autocapitalize: "off" });
  return [field, element("label", { className: "row" }, "Name", field)];
}

async function askName(question, explanation, value, verb) {
  const [field, labelled] = nameField(value);
  return (await ask(question, [explanation, labelled], [[verb, true]])) && tidy(field.value);
}

// Show photos that are about to get one name, so that any can be left out. It resolves to the
// name, which can be edited if it is `proposed`. The set `ticked` is changed in place.
async function askPhotos(cards, ticked, name, proposed) {
  const [host, tally] = [element("section", { className: "large" }), element("p", {})];
  const count = () => {
    const out = cards.length - ticked.size;
    tally.textContent = `${counted(ticked.size, "photo")} will be named.`
      + (out ? ` ${out} left out will be set aside.` : " Untick any that does not belong.");
  };
  const draw = (card) => {
    const toggle = () => made.querySelector("input").click();
    const made = tickable(tile(card, [fileName(card), whenAndSide(card)], toggle), card, ticked, count);
    return made;
  };
  new Gallery(host, 60).show({ heading: "", items: cards, draw });
  count();
  const [field, labelled] = nameField(name);
  const question = proposed ? "Are these one animal?" : `Are these all ${name}?`;
  const choices = [["Name the ticked photos", "ticked"]];
  if (route.page === "photo") choices.push(["Only this photo", "one"]);
  const answer = await ask(question, [host, tally, proposed && labelled], choices);
  return answer && { name: tidy(field.value), alone: answer === "one" };
}
