// The box that checks a pasted text.
"use strict";

const RULINGS = {
  fake: ["Worded like the model's false examples", "bad"],
  real: ["Worded like the model's true examples", "reported"],
  unknown: ["Cannot tell", "unknown"],
};

function finding({ label, fake_probability: chance, reason, evidence, note, factchecks }) {
  const [ruling, tone] = RULINGS[label];
  const summary = [chance === null ? "" : `Chance that it is false: ${(100 * chance).toFixed(1)}%.`, reason ?? ""];
  return [
    element("p", { className: `ruling ${tone}` }, ruling),
    ...summary.filter(Boolean).map((line) => element("p", {}, line)),
    ...factchecks.map(lead),
    element("ul", { className: "lines reasons" }, ...evidence.map(clue)),
    element("p", { className: "caveat note" }, note),
  ];
}

function lead({ id, claim, verdict, publisher, url }) {
  const ruling = verdict ? element("b", {}, element("bdi", {}, publisher ?? "Its publisher"), " says: ", element("bdi", {}, verdict)) : "";
  const source = url ? element("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, "Read the fact-check") : element("bdi", {}, id);
  return element(
    "div",
    { className: "lead-check" },
    element("h3", {}, "May have been checked before"),
    element("p", { dir: "auto" }, `“${claim}”`),
    element("p", { className: "attribution row" }, ruling, source),
  );
}

function clue({ text, effect }) {
  const [words, tone] = effect > 0 ? ["More doubt", "bad"] : ["Less doubt", "good"];
  return element("li", {}, element("bdi", {}, text), element("span", { className: `effect ${tone}` }, words));
}

on("submit", "#check-form", async (form, event) => {
  event.preventDefault();
  const text = form.elements.text.value;
  one("#finding").replaceChildren(element("p", { className: "soft" }, "Checking…"));
  const failure = (error) => [element("p", { className: "problem" }, error.message)];
  const answer = await ask("POST", "/api/check", { text }).then(finding, failure);
  if (form.elements.text.value === text) one("#finding").replaceChildren(...answer);
});
on("input", "#check-form", () => one("#finding").replaceChildren());
on("keydown", "#check-form", (form, event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit());
