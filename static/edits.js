// Dirty tracking for every form that posts, and edits that survive a redraw or a reload.
// `data-scratch` on a form, or on a part of one, opts out. A `data-discardable` form can be left unasked.
"use strict";

const EDITS_STORAGE_KEY = "studio-edits";
const REJECTION_SELECTOR = '[data-conflict], [aria-invalid="true"], .note.bad, .error';

const isPostForm = (form) => Boolean(form?.matches('[method="post"], [hx-post]'));
const isToggle = (control) => ["checkbox", "radio"].includes(control.type);
const getValue = (control) => (isToggle(control) ? control.checked : control.value);
// Not `form.action`, which gives the form's button named "action".
const getFormKey = (form) => form ? `${form.getAttribute("id")} ${form.getAttribute("hx-post") ?? form.getAttribute("action")}` : "";
const getControlKey = (control) => `${control.id || control.name} ${isToggle(control) ? control.value : ""}`;

function isScratch(element) {
  return Boolean(element.closest("[data-scratch]") ?? element.form?.closest("[data-scratch]")) && !element.closest("[data-edits]");
}

const isTracked = (control) => Boolean(control.name) && isPostForm(control.form) && !isScratch(control);

// Maps each control that the user has changed to the value that the server rendered.
const renderedValues = new Map();

function getRenderedValue(control) {
  if (isToggle(control)) return control.defaultChecked;
  if (!control.options) return control.defaultValue;
  return ([...control.options].find((option) => option.defaultSelected) ?? control.options[0])?.value;
}

document.addEventListener("input", ({ target }) => {
  if (isTracked(target)) renderedValues.set(target, getRenderedValue(target));
});

// `data-dirty` marks a form whose rendered values are themselves unsaved.
document.addEventListener("click", ({ target }) => {
  const button = target.closest('button[type="button"][hx-post]');
  if (button && !isScratch(button)) button.form?.setAttribute("data-dirty", "");
});

// Returns the controls whose value differs from `sentValues`, or else from the rendered one.
function getEditedControls(sentValues = new Map()) {
  for (const control of renderedValues.keys()) if (!control.isConnected) renderedValues.delete(control);
  return [...renderedValues.keys()].filter(
    (control) => getValue(control) !== (sentValues.get(control) ?? renderedValues.get(control)),
  );
}

function getDirtyForms() {
  return [...new Set([...document.querySelectorAll("form[data-dirty]"), ...getEditedControls().map((control) => control.form)])];
}

// Returns the dirty forms that edit a stored version, which a reload would replace.
const getDirtyVersionedForms = () => getDirtyForms().filter((form) => form.querySelector('[name$="based_on"]'));

function getFormValues(form) {
  return new Map([...(form?.elements ?? [])].map((control) => [control, getValue(control)]));
}

function markClean(forms) {
  for (const form of forms) {
    form.removeAttribute("data-dirty");
    for (const control of form.elements) renderedValues.delete(control);
  }
}

function describeEdit(control) {
  return { formKey: getFormKey(control.form), controlKey: getControlKey(control), name: control.name, value: getValue(control) };
}

const findForms = (formKey) => [...document.forms].filter((form) => getFormKey(form) === formKey);

function findControl({ formKey, controlKey, name, value }) {
  const controls = findForms(formKey).flatMap((form) => [...form.elements]);
  return controls.find((other) => getControlKey(other) === controlKey)
    ?? controls.find((other) => other.type === "hidden" && other.name === name && typeof value === "string");
}

// A control that is emptied by a submission, such as a comment box, keeps only the text typed since.
function removeSentText(edit, sentValue) {
  if (typeof sentValue === "string" && edit.value.startsWith(sentValue) && findControl(edit)?.value === "") {
    edit.value = edit.value.slice(sentValue.length);
  }
}

// Writes `edit` into the control that replaces its own, and returns that control, if there is one.
function applyEdit(edit) {
  const { value, files } = edit;
  const control = findControl(edit);
  if (!control || getValue(control) === value) return control;
  if (control.options && ![...control.options].some((option) => option.value === value)) return control;
  if (files) control.files = files;
  else control[isToggle(control) ? "checked" : "value"] = value;
  control.closest("details")?.setAttribute("open", "");
  control.dispatchEvent(new Event("input", { bubbles: true }));
  if (control.options || isToggle(control)) control.dispatchEvent(new Event("change", { bubbles: true }));
  return control;
}

// Call before the response to `request` replaces a part of the page. Call the result afterwards.
function captureEdits({ element, form, sentValues, isSubmission }) {
  const focused = document.activeElement;
  const selection = [focused.selectionStart, focused.selectionEnd];
  const describe = (control) => ({ ...describeEdit(control), files: control.files, control });
  const unsentEdits = getEditedControls(sentValues).map(describe);
  const sentControls = getEditedControls().filter((control) => sentValues.has(control));
  // The server never renders a secret or a file back.
  const unrenderedEdits = sentControls.filter((control) => ["password", "file"].includes(control.type)).map(describe);
  const dirtyForms = getDirtyForms();
  const rows = dirtyForms.map((dirty) => dirty.closest("[data-persists-in]")).filter((row) => row && !row.contains(element));
  const isReplaced = (control) => !control.isConnected;

  return () => {
    for (const row of rows.filter(isReplaced).reverse()) {
      const replacement = document.getElementById(row.id);
      if (replacement) replacement.replaceWith(row);
      else document.querySelector(row.dataset.persistsIn)?.prepend(row);
      htmx.process(row);
    }
    const successors = form ? findForms(getFormKey(form)) : [];
    const successor = form?.isConnected ? form : successors.length === 1 ? successors[0] : null;
    const isAccepted = isSubmission && !successor?.querySelector(REJECTION_SELECTOR);
    const wasRedrawn = form && (isReplaced(form) || sentControls.some(isReplaced));
    if (isAccepted) successor?.removeAttribute("data-dirty");
    else if (wasRedrawn && dirtyForms.includes(form)) successor?.setAttribute("data-dirty", "");
    for (const edit of [...(isAccepted ? [] : unrenderedEdits), ...unsentEdits]) {
      if (isAccepted) removeSentText(edit, sentValues.get(edit.control));
      const control = isReplaced(edit.control) && applyEdit(edit);
      if (edit.control === focused && control === document.activeElement && selection[0] != null && control.selectionStart != null) {
        control.setSelectionRange(...selection);
      }
    }
  };
}

// Call before following the redirect that accepts `request`. Returns whether unsaved edits remain.
function carryEditsOver({ form, sentValues }, url) {
  const unsentControls = getEditedControls(sentValues);
  if (form) markClean([form]);
  const staysOnPage = new URL(url, location.href).pathname === location.pathname;
  const versionedForms = getDirtyVersionedForms();
  const canCarry = (control) => staysOnPage && !versionedForms.includes(control.form) && !["password", "file"].includes(control.type);
  const carried = unsentControls.filter(canCarry);
  for (const control of unsentControls) renderedValues.set(control, getRenderedValue(control));
  storeEdits(carried);
  if (getDirtyForms().length) return true;
  // The user can type until the next page replaces this one.
  const storeLatestEdits = () => storeEdits([...new Set([...carried, ...getEditedControls(sentValues).filter(canCarry)])]);
  window.addEventListener("pagehide", storeLatestEdits, { once: true });
  return false;
}

function storeEdits(controls) {
  if (!controls.length) return;
  const edits = controls.map((control) => ({
    ...describeEdit(control),
    selection: control === document.activeElement ? [control.selectionStart, control.selectionEnd] : null,
  }));
  try {
    sessionStorage.setItem(EDITS_STORAGE_KEY, JSON.stringify({ path: location.pathname, edits }));
    for (const control of controls) renderedValues.delete(control);
  } catch {
    // Storage is full or disabled, so the edits stay dirty and the browser asks before leaving.
  }
}

let carriedEdits = [];

// Some forms, such as the comments, arrive after the page.
function applyCarriedEdits() {
  carriedEdits = carriedEdits.filter((edit) => {
    const control = applyEdit(edit);
    if (control && edit.selection) {
      control.focus();
      if (control.selectionStart != null) control.setSelectionRange(...edit.selection);
    }
    return !control;
  });
}

document.addEventListener("htmx:afterSettle", applyCarriedEdits);
document.addEventListener("DOMContentLoaded", () => {
  const stored = JSON.parse(sessionStorage.getItem(EDITS_STORAGE_KEY));
  sessionStorage.removeItem(EDITS_STORAGE_KEY);
  if (stored?.path === location.pathname) carriedEdits = stored.edits;
  applyCarriedEdits();
});

window.addEventListener("beforeunload", (event) => {
  if (getDirtyForms().some((form) => !form.matches("[data-discardable]"))) event.preventDefault();
});
