// The panel of a story's posts. A choice goes into the address in place, so Back still leads to the list.
"use strict";

async function choosePosts(address) {
  history.replaceState(history.state, "", address);
  await refresh();
}

on("click", "[data-choice]", async (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const turnsPage = !link.matches(".choice");
  await choosePosts(link.href);
  one("#post-search").reset(); // to the words that are in force
  if (!turnsPage) return;
  one("#posts").focus({ preventScroll: true });
  one("#posts").scrollIntoView();
});

function searchPosts(form) {
  const address = new URL(form.action);
  const words = form.elements.q.value.trim();
  if (words) address.searchParams.set("q", words);
  choosePosts(address);
}

on("submit", "#post-search", (form, event) => {
  event.preventDefault();
  searchPosts(form);
});
on("input", "#post-search", (form) => form.elements.q.value || searchPosts(form));
