// A request that fails leaves the page as it is, with what was typed, and says why.
"use strict";

const failure = document.getElementById("failure");
const UNANSWERED = {
  0: "The server cannot be reached.",
  401: "You are signed out. Sign in again, then come back to this tab.",
};
// Set while the failure on show is of something that the person did, such as saving.
let awaitsRetry = false;

const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

function showFailure(status, html, deliberate) {
  const reason = UNANSWERED[status] ?? parsed(html).querySelector("[data-reason]")?.textContent;
  const offline = !status && !navigator.onLine ? "You are offline. " : "";
  showNotice(`${offline}${reason ?? `The request failed (${status}).`} What you typed is still here.`, status === 401 && "sign-in");
  awaitsRetry ||= deliberate;
}

// `remedy` is the `data-remedy` of the control to offer, if any.
function showNotice(text, remedy) {
  failure.querySelector("span").textContent = text;
  for (const control of failure.querySelectorAll("[data-remedy]")) control.hidden = control.dataset.remedy !== remedy;
  failure.hidden = false;
}

function showUnsavedEdits() {
  showNotice("Save or discard your edits first.", "discard");
  awaitsRetry = true;
}

function clearFailure() {
  failure.hidden = true;
  awaitsRetry = false;
}

failure.querySelector('[aria-label="Dismiss"]').addEventListener("click", clearFailure);
failure.querySelector('[data-remedy="discard"]').addEventListener("click", () => {
  markClean(getDirtyVersionedForms());
  carryEditsOver({}, location.href);
  location.reload();
});

// The token in the page goes stale at each sign-in. The cookie does not.
function refreshToken(data) {
  const token = document.cookie.match(/(?:^|; )studio_csrf=([^;]+)/);
  if (token) data.set("csrfmiddlewaretoken", token[1]);
}

// Requests that htmx makes

const isDeliberate = (event) => ["click", "submit"].includes(event.detail.requestConfig.triggeringEvent?.type);

document.addEventListener("htmx:configRequest", ({ detail: { verb, formData } }) => {
  if (verb !== "get") return refreshToken(formData);
  // Filters go into the address, which stays short without the empty ones.
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

document.addEventListener("htmx:beforeOnLoad", (event) => {
  const { xhr } = event.detail;
  // A preview that gets through does not mean that a failed save did.
  if (xhr.status < 400 && (isDeliberate(event) || !awaitsRetry)) clearFailure();
});

for (const name of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(name, (event) => {
    showFailure(event.detail.xhr.status, event.detail.xhr.responseText, isDeliberate(event));
    if (event.target.matches("[data-polls]")) setTimeout(() => htmx.trigger(event.target, "retry"), 3000);
  });
}

// Ordinary forms, which a browser would replace with its error page or with the sign-in page

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.defaultPrevented || !form.matches('[method="post"]:not([data-leaves])')) return;
  event.preventDefault();

  const url = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
  const body = new FormData(form, event.submitter);
  refreshToken(body);
  body.set("submission_token", getSubmissionToken(form));
  const request = beginRequest(form, true, event, form);
  let status = 0;
  try {
    const response = await fetch(url, { method: "POST", body, headers: { "Studio-Form": "true" } });
    const html = await response.text();
    const redirectUrl = response.headers.get("HX-Redirect");
    status = response.status;
    if (redirectUrl) {
      prepareRedirect(request, redirectUrl);
      location.assign(redirectUrl);
    } else if (response.ok) showPage(parsed(html), new URL(response.url), request);
    else showFailure(status, html, true);
  } catch {
    showFailure(0, "", true);
  }
  endRequest(request, status);
});

function showPage(page, from, request) {
  if (from.pathname !== location.pathname) {
    // Its own address takes only posts, so reloading and going back both lead to the page before.
    history.pushState(null, "");
    window.addEventListener("popstate", () => location.reload());
  }
  clearFailure();
  document.title = page.title;
  const main = document.adoptNode(page.querySelector("main"));
  const restoreEdits = captureEdits(request);
  document.querySelector("main").replaceWith(main);
  htmx.process(main);
  restoreEdits();
  markUnseen(main);
  scrollTo(0, 0);
  if (!focusRejection(main)?.matches(":focus")) main.querySelector("[autofocus]")?.focus();
}
