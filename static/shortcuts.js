// Keyboard shortcuts. `data-key` is a plain key, and `data-shortcut` is one with Ctrl or Cmd.
"use strict";

// Returns the button that Enter in an input of `form` may press, if the form has an obvious one.
function getDefaultButton(form) {
  const buttons = [...form.elements].filter((control) => control.type === "submit");
  const isObvious = buttons.length === 1 || buttons[0]?.matches(".primary, [data-default]");
  return isObvious && !form.matches("[data-explicit-submit]") ? buttons[0] : null;
}

function findShortcutTarget(key, focused) {
  const candidates = [...document.querySelectorAll(`[data-shortcut="${CSS.escape(key)}"]`)];
  const form = focused.form ?? focused.closest("form");
  const scoped = form && candidates.find((button) => button.form === form);
  if (scoped) return scoped;
  // Ctrl+Enter submits the form that has the focus, and never another.
  if (form && key === "Enter") return focused.matches("input, textarea") ? getDefaultButton(form) : null;
  return candidates.length === 1 ? candidates[0] : null;
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.isComposing || !event.key) return;
  const focused = event.target;
  // Caps Lock changes the case of `event.key`.
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  let target = null;
  if (event.ctrlKey || event.metaKey) {
    if (!event.shiftKey) target = findShortcutTarget(key, focused);
  } else if (!focused.matches("input, textarea, select")) {
    target = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  }
  if (target) {
    event.preventDefault();
    // A key that is held down would act on screens that nobody has seen.
    if (!event.repeat) target.click();
  } else if (key === "Enter" && focused.matches("input:not([type=file])") && isPostForm(focused.form)) {
    const isInScratchPart = focused.form.contains(focused.closest("[data-scratch]:not(form)"));
    if (isInScratchPart || !getDefaultButton(focused.form)) event.preventDefault();
  } else if (key === "Enter" && event.repeat && focused.matches("button")) event.preventDefault();
});
