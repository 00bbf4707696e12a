// One submission per action, for every form: no click is doubled, lost, or applied to unseen content.
"use strict";

// Longer than the interval of a double tap, and shorter than it takes to read anything.
const UNSEEN_MILLISECONDS = 400;
const UNSEEN_STORAGE_KEY = "studio-unseen";

const activeRequests = new Set();
let submissionTokens = new WeakMap();
// Maps each deferred button to its key, which cannot be computed once the button has left its form.
const deferredButtons = new Map();
let lastButtonKey = sessionStorage.getItem(UNSEEN_STORAGE_KEY) ?? "";

// The server runs a submission once per token and body: see studio/project/idempotency.py.
function getSubmissionToken(form) {
  if (!submissionTokens.has(form)) submissionTokens.set(form, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return submissionTokens.get(form);
}

// `trigger` is the event that caused the request, and `target` is what the response replaces.
function beginRequest(element, isPost, trigger, target) {
  const form = isPost ? element.closest("form") : null;
  const isSubmission = isPost && trigger?.type === "submit";
  const isAction = isPost && ["click", "submit"].includes(trigger?.type);
  const isRedraw = Boolean(form) && ["click", "change"].includes(trigger?.type) && !isScratch(target);
  const request = { element, form, isSubmission, isAction, isRedraw, sentValues: getFormValues(form) };
  if (isSubmission) form.ariaBusy = "true";
  activeRequests.add(request);
  return request;
}

// Call before the browser follows the redirect that answers `request`.
function prepareRedirect(request, url) {
  request.isRedirected = true;
  // The form stays locked until the next page loads, unless the user may choose to stay.
  request.staysLocked = !carryEditsOver(request, url);
  sessionStorage.setItem(UNSEEN_STORAGE_KEY, lastButtonKey);
}

function endRequest(request, status) {
  const { form, isSubmission, isRedirected, staysLocked } = request;
  activeRequests.delete(request);
  if (isSubmission && !staysLocked) form.ariaBusy = null;
  // After a failure the token stays, since the server may have run the submission.
  if (isSubmission && !isRedirected && status >= 200 && status < 400) submissionTokens.delete(form);
  if (!request.isRedraw) return;
  const deferred = [...deferredButtons];
  deferredButtons.clear();
  for (const [button, key] of deferred) replayClick(button, key);
}

// Unseen content

function markUnseen(element) {
  element.setAttribute("data-unseen", "");
  setTimeout(() => element.removeAttribute("data-unseen"), UNSEEN_MILLISECONDS);
}

if (lastButtonKey) markUnseen(document.querySelector("main"));
sessionStorage.removeItem(UNSEEN_STORAGE_KEY);

document.addEventListener("input", (event) => {
  if (event.isTrusted) event.target.closest("[data-unseen]")?.removeAttribute("data-unseen");
});

// Clicks

const getButtonKey = (button) =>
  JSON.stringify([getFormKey(button.form), ...["name", "value", "formaction", "hx-get", "hx-post", "hx-vals"].map((name) => button.getAttribute(name)), button.textContent]);
let replayedButton = null;

// Clicks `button`, or the button that has replaced it if exactly one has.
function replayClick(button, key = getButtonKey(button)) {
  const matches = button.isConnected ? [button] : [...document.querySelectorAll("button")].filter((other) => getButtonKey(other) === key);
  if (matches.length !== 1) return;
  replayedButton = matches[0];
  replayedButton.click();
  replayedButton = null;
}

function cancelEvent(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

window.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  // A second tap repeats the last button, or hits a neighbouring verdict key. Other clicks are meant.
  const mayBeSecondTap = getButtonKey(button) === lastButtonKey || button.matches("[data-key]");
  const isUnseen = button !== replayedButton && mayBeSecondTap && button.closest("[data-unseen]");
  const requests = [...activeRequests];
  const isRunning = requests.some((request) => request.element === button);
  if (event.detail > 1 || isUnseen || isRunning) return cancelEvent(event);
  lastButtonKey = getButtonKey(button);
  // A pending redraw would discard this click's request, or be discarded by it.
  if (!isScratch(button) && requests.some((request) => request.isRedraw && request.form === button.form)) {
    deferredButtons.set(button, lastButtonKey);
    cancelEvent(event);
  }
}, true);

// The browser fires no click if the button is replaced between press and release.
let pressedButton = null;
let pressedButtonKey = null;
window.addEventListener("mousedown", (event) => {
  pressedButton = event.button === 0 && event.detail === 1 ? event.target.closest("button") : null;
  pressedButtonKey = pressedButton && getButtonKey(pressedButton);
}, true);
window.addEventListener("mouseup", (event) => {
  const released = event.target.closest?.("button");
  if (pressedButton && !pressedButton.isConnected && released && getButtonKey(released) === pressedButtonKey) released.click();
  pressedButton = null;
}, true);

window.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.ariaBusy) return cancelEvent(event);
  // Such a form acts on the stored version and reloads the page: Approve, Delete, a bulk change.
  const reloadsPage = isPostForm(form) && !form.matches("[hx-post], [data-leaves]");
  if (reloadsPage && getDirtyVersionedForms().some((other) => other !== form)) {
    showUnsavedEdits();
    return cancelEvent(event);
  }
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (question && !confirm(question)) cancelEvent(event);
}, true);

// Going back to a page starts a new action.
window.addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  submissionTokens = new WeakMap();
  for (const form of document.querySelectorAll("form[aria-busy]")) form.ariaBusy = null;
});

// Requests that htmx makes

const requestsByXhr = new WeakMap();

document.addEventListener("htmx:configRequest", ({ detail: { verb, elt, formData, triggeringEvent } }) => {
  if (verb === "post" && triggeringEvent?.type === "submit") formData.set("submission_token", getSubmissionToken(elt.closest("form")));
});

document.addEventListener("htmx:beforeSend", ({ detail: { xhr, target, requestConfig } }) => {
  const request = beginRequest(requestConfig.elt, requestConfig.verb === "post", requestConfig.triggeringEvent, target);
  requestsByXhr.set(xhr, request);
  xhr.addEventListener("loadend", () => endRequest(request, xhr.status));
});

document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr } }) => {
  const url = xhr.getResponseHeader("HX-Redirect");
  if (url) prepareRedirect(requestsByXhr.get(xhr), url);
});

document.addEventListener("htmx:beforeSwap", ({ detail: { xhr } }) => {
  const request = requestsByXhr.get(xhr);
  request.isTyping = getEditedControls(request.sentValues).includes(document.activeElement);
  request.restoreEdits = captureEdits(request);
});

// Fires for each element that the response inserts.
document.addEventListener("htmx:afterSettle", ({ target, detail: { xhr } }) => {
  const request = requestsByXhr.get(xhr);
  if (!request) return;
  request.restoreEdits?.();
  request.restoreEdits = null;
  if (request.isAction && !request.element.isConnected) markUnseen(target);
  if (request.isSubmission) focusRejection(target, request.isTyping);
});

// Brings the first conflict or error within `root` into view, and returns it.
// With `keepsFocus`, the user's next keystrokes still reach the control that they are typing in.
function focusRejection(root, keepsFocus = false) {
  const rejection = ["[data-conflict]", '[aria-invalid="true"]', ".note.bad"].map((selector) => root.querySelector(selector)).find(Boolean);
  if (!keepsFocus) rejection?.focus({ preventScroll: true });
  rejection?.scrollIntoView({ block: rejection.matches("[data-conflict]") ? "start" : "center" });
  return rejection;
}
