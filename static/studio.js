// The little that the server cannot do: focus, selections and menus.
"use strict";

// htmx keeps the focus only on an element that returns with its id. Otherwise what takes its place gets it.
const controls = () =>
  [...document.querySelectorAll('main :is(a[href], button, input, select, textarea, summary, [tabindex="0"])')]
    .filter((control) => !control.disabled && control.getAttribute("tabindex") !== "-1" && control.checkVisibility());
let focusedPlace = -1;

document.addEventListener("htmx:beforeSwap", () => {
  focusedPlace = document.activeElement === document.body ? -1 : controls().indexOf(document.activeElement);
});

document.addEventListener("htmx:afterSettle", () => {
  if (focusedPlace < 0 || document.activeElement !== document.body) return;
  const present = controls();
  (present[focusedPlace] ?? present.at(-1))?.focus({ preventScroll: true });
});

// The grid's selection: the ticked rows, or all that match except this page's unticked rows.
function updateSelectionCount() {
  const counter = document.querySelector("[data-selection-count]");
  if (!counter) return;
  const { all } = counter.closest("form").elements;
  const tickedCount = document.querySelectorAll('[name="question"]:checked').length;
  const otherPagesCount = all?.checked ? Number(all.dataset.matchCount) - document.querySelectorAll('[name="listed"]').length : 0;
  counter.textContent = `${(tickedCount + otherPagesCount).toLocaleString("en")} selected`;
}

document.addEventListener("change", ({ target }) => {
  if (target.dataset.ticks && (target.checked || target.name !== "all")) {
    for (const box of document.getElementsByName(target.dataset.ticks)) box.checked = target.checked;
  }
  // Without a ticked row the bar is hidden, and must not keep a selection that nobody sees.
  if (!document.querySelector('[name="question"]:checked')) for (const box of document.querySelectorAll("[data-match-count]")) box.checked = false;
  updateSelectionCount();
});
document.addEventListener("htmx:afterSettle", updateSelectionCount);
window.addEventListener("pageshow", updateSelectionCount);

// A claim lights up together with its words in the response and its passage in the source.
for (const name of ["pointerover", "focusin"]) {
  document.addEventListener(name, (event) => {
    const tracing = event.target.closest?.(".tracing");
    if (!tracing) return;
    const from = event.target.closest("[data-claims]");
    const claim = from?.dataset.claims.split(" ")[0];
    for (const part of tracing.querySelectorAll("[data-claims]")) {
      part.classList.toggle("lit", part.dataset.claims.split(" ").includes(claim));
    }
    for (const pane of tracing.querySelectorAll(".scroll")) {
      const mark = pane.querySelector(".lit");
      if (mark && !pane.contains(from)) pane.scrollTop = mark.offsetTop - pane.clientHeight / 3;
    }
  });
}
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copies]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copies);
  source.select(); // Without TLS there is no clipboard, and Ctrl-C must do.
  await navigator.clipboard?.writeText(source.value).then(() => (button.lastChild.textContent = "Copied"), () => {});
});

for (const name of ["click", "focusin"]) {
  document.addEventListener(name, (event) => {
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(event.target);
  });
}

document.addEventListener("keydown", (event) => {
  const menu = event.key === "Escape" && event.target.closest(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.firstElementChild.focus();
});
