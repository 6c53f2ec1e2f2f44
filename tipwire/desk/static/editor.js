// Dismissing and muting. Each can be undone.
"use strict";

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
const complain = (error) => toast(element("p", { className: "problem" }, error.message));

async function undoably(message, set, value) {
  await set(value);
  const undo = element("button", {}, "Undo");
  const note = toast(element("p", { dir: "auto" }, message), undo);
  undo.dataset.key = "z";
  undo.onclick = () => set(!value).then(() => (note.remove(), refresh()), complain);
  await refresh();
}

on("click", "[data-dismiss], [data-restore]", (button) => {
  const { dismiss, restore } = button.dataset;
  const set = (dismissed) => setDismissed(dismiss ?? restore, dismissed);
  undoably(dismiss ? "Story dismissed." : "Story restored.", set, Boolean(dismiss)).catch(complain);
});

on("click", "[data-mute]", ({ dataset: { mute: kind, value } }) => {
  undoably(`Muted ${value}.`, (muted) => setMuted({ kind, value }, muted), true).catch(complain);
});

async function changeMutes(mute, muted) {
  const form = one("#mute-form");
  try {
    await setMuted(mute, muted);
    one("#mute-problem").textContent = "";
    if (muted) form.elements.value.value = "";
    await refresh();
  } catch (error) {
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
