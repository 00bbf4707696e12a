// A name picker for comment boxes: typing @ lists the people who can see the benchmark.
"use strict";

{
  const MAX_OPTION_COUNT = 8;
  const listbox = Object.assign(document.createElement("ul"), { id: "mention-picker", role: "listbox", ariaLabel: "People" });
  let activeInput = null;

  // Returns the text between the @ and the caret, if the caret is in a mention.
  const getQuery = (input) => /(?<![\p{L}\p{N}_])@([^@\n]{0,60})$/u.exec(input.value.slice(0, input.selectionStart))?.[1];
  const getSelectedOption = () => listbox.querySelector('[aria-selected="true"]');

  function findNames(query) {
    const names = [...document.querySelectorAll("#mention-names option")].map((option) => option.value);
    return names.filter((name) => ` ${name.toLowerCase()}`.includes(` ${query.toLowerCase()}`)).slice(0, MAX_OPTION_COUNT);
  }

  function closePicker() {
    listbox.remove();
    for (const name of ["aria-controls", "aria-activedescendant"]) activeInput?.removeAttribute(name);
    activeInput = null;
  }

  function selectOption(option) {
    for (const other of listbox.children) other.ariaSelected = String(other === option);
    activeInput.setAttribute("aria-activedescendant", option.id);
  }

  function openPicker(input) {
    const query = getQuery(input);
    const names = query === undefined ? [] : findNames(query);
    closePicker();
    if (!names.length) return;
    const createOption = (name, index) => Object.assign(document.createElement("li"), { id: `mention-${index}`, role: "option", textContent: name });
    listbox.replaceChildren(...names.map(createOption));
    activeInput = input;
    input.after(listbox);
    input.setAttribute("aria-controls", listbox.id);
    selectOption(listbox.firstElementChild);
  }

  function insertName(option) {
    const input = activeInput;
    const query = getQuery(input);
    closePicker();
    if (query === undefined) return;
    input.setRangeText(`${option.textContent} `, input.selectionStart - query.length, input.selectionStart, "end");
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  document.addEventListener("input", (event) => {
    if (event.isTrusted && event.target.matches("[data-mentions]")) openPicker(event.target);
  });
  document.addEventListener("focusout", ({ target }) => {
    if (target === activeInput) closePicker();
  });

  // Cancelling mousedown keeps the focus, and so the caret, in the input.
  listbox.addEventListener("mousedown", (event) => event.preventDefault());
  listbox.addEventListener("click", ({ target }) => {
    if (target.role === "option") insertName(target);
  });

  document.addEventListener("keydown", (event) => {
    if (event.target !== activeInput || event.isComposing) return;
    const selected = getSelectedOption();
    const hasModifier = event.ctrlKey || event.metaKey || event.shiftKey;
    if (event.key === "ArrowDown") selectOption(selected.nextElementSibling ?? listbox.firstElementChild);
    else if (event.key === "ArrowUp") selectOption(selected.previousElementSibling ?? listbox.lastElementChild);
    else if (["Enter", "Tab"].includes(event.key) && !hasModifier) insertName(selected);
    else if (event.key === "Escape") closePicker();
    else return;
    event.preventDefault();
  });
}
