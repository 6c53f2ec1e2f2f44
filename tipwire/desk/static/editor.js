// Dismissing and muting. Each can be undone.
"use strict";

const DOUBLE_CLICK_MS = 700;
const DOUBLE_CLICK_PIXELS = 24;
const MOST_UNDOS = 20;

// Gives the API's answer, or throws an error that is fit to show.
async function ask(method, path, body) {
  const request = { method, headers: { "Content-Type": "application/json" }, body: body && JSON.stringify(body) };
  const response = await fetch(path, { ...request, signal: AbortSignal.timeout(3 * PATIENCE_MS) }).catch(() => {
    throw new Error("The desk does not answer. Try again once it is back.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  throw new Error(typeof answer?.detail === "string" ? answer.detail : `The desk refused that (${response.status}).`);
}

const setDismissed = (story, dismissed) => ask(dismissed ? "PUT" : "DELETE", `/api/dismissed/${encodeURIComponent(story)}`);
const setMuted = (mute, muted) => (muted ? ask("POST", "/api/mutes", mute) : ask("DELETE", `/api/mutes?${new URLSearchParams(mute)}`));
const complain = (error) => toast("reply", element("p", { className: "problem" }, error.message));

// A choice hides or shows a story or a mute. It is plain data, so that another page of the tab can undo it.
const carryOut = ({ story, mute }, hide) => (story ? setDismissed(story, hide) : setMuted(mute, hide));
const choices = () => memory.get("choices") ?? [];

// Choices and undos take turns, so that a quick "z" undoes the "d" before it.
let lastTurn = Promise.resolve();
const inTurn = (job) => (lastTurn = lastTurn.then(job).catch(complain));

function muteWords({ value, hid }) {
  const stories = hid === 1 ? "1 story" : `${hid.toLocaleString("en")} stories`;
  return `Muted ${value}, which hid ${hid ? stories : "no story so far"}.`;
}

async function choose(choice, describe) {
  const answer = await carryOut(choice, choice.hide);
  const made = { ...choice, message: describe(answer), at: Date.now() };
  memory.set("choices", [...choices(), made].slice(-MOST_UNDOS));
  offerUndo(made);
  await refresh();
}

function offerUndo(choice) {
  const button = element("button", { onclick: () => inTurn(() => undo(choice)) }, "Undo");
  toast("reply", element("p", { dir: "auto" }, choice.message), button).id = `undo-${choice.at}`;
}

async function undo(choice) {
  if (!choice) return;
  await carryOut(choice, !choice.hide);
  memory.set("choices", choices().filter(({ at }) => at !== choice.at));
  one(`#undo-${choice.at}`)?.remove();
  await refresh({ reorder: true });
  if (choice.story) focusCard(cardOf(choice.story));
}

// The next card slides under the pointer, and a second click in the same spot was not meant for it.
function ignoreRepeatsOf(click) {
  const ignore = (event) => {
    if (Math.hypot(event.clientX - click.clientX, event.clientY - click.clientY) > DOUBLE_CLICK_PIXELS) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", ignore, { capture: true, signal: AbortSignal.timeout(DOUBLE_CLICK_MS) });
}

on("click", "[data-dismiss], [data-restore]", ({ dataset: { dismiss, restore } }, event) => {
  if (event.detail) ignoreRepeatsOf(event); // a key's click has no detail
  inTurn(() => choose({ story: dismiss ?? restore, hide: Boolean(dismiss) }, () => (dismiss ? "Story dismissed." : "Story restored.")));
});

on("click", "[data-mute]", ({ dataset: { mute: kind, value } }) => {
  inTurn(() => choose({ mute: { kind, value }, hide: true }, muteWords));
});

async function changeMutes(mute, muted) {
  const form = one("#mute-form");
  try {
    const answer = await setMuted(mute, muted);
    one("#mute-result").textContent = muted ? muteWords(answer) : "";
    one("#mute-problem").textContent = "";
    if (muted) form.elements.value.value = "";
    await refresh({ reorder: !muted });
  } catch (error) {
    one("#mute-result").textContent = "";
    one("#mute-problem").textContent = error.message;
  }
  form.elements.value.focus();
}

on("submit", "#mute-form", (form, event) => {
  event.preventDefault();
  const { kind, value } = Object.fromEntries(new FormData(form));
  changeMutes({ kind: value.trim().startsWith("@") ? "account" : kind, value }, true);
});
on("click", "[data-unmute]", ({ dataset: { unmute: kind, value } }) => changeMutes({ kind, value }, false));

shortcuts.z = () => inTurn(() => undo(choices().at(-1)));
choices().filter(({ at }) => Date.now() - at < TOAST_MS).forEach(offerUndo);
