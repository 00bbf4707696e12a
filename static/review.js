// What a queue needs beyond the shortcuts that every page has.
"use strict";

window.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, textarea, select");
  if (event.key === "Escape" && typing) document.getElementById("screen").focus({ preventScroll: true });
}, true);

// The toggle event comes late, and the next key would be taken for a shortcut.
document.addEventListener("click", (event) => {
  const details = event.target.closest("summary[data-key]")?.parentElement;
  if (!details) return;
  event.preventDefault();
  details.open = !event.isTrusted || !details.open;
  if (details.open) details.querySelector("textarea").select(), details.querySelector("textarea").focus();
});

document.addEventListener("htmx:afterSwap", (event) => {
  if (event.target.id === "screen") event.target.focus({ preventScroll: true });
});
