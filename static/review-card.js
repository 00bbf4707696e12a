// Saves the review card's cause, corrections and note before a link leaves the result's page.
"use strict";

{
  let pendingUrl = null;

  const getForm = () => document.querySelector("#reviews form");
  const isRejected = (form) => Boolean(form.querySelector(REJECTION_SELECTOR));

  // Returns the Save button if `form` has a verdict and unsaved details.
  const getPendingSave = (form) => getDirtyForms().includes(form) && form.querySelector('button[value="save"]');

  function continueNavigation() {
    const form = getForm();
    if (!pendingUrl || form.ariaBusy) return;
    const saveButton = getPendingSave(form);
    if (saveButton && !isRejected(form)) return replayClick(saveButton);
    if (!isRejected(form)) location.assign(pendingUrl);
    pendingUrl = null;
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]:not([target], [href^='#'])");
    const form = getForm();
    if (!link || !form || event.ctrlKey || event.metaKey || event.shiftKey || isRejected(form)) return;
    if (!form.ariaBusy && !getPendingSave(form)) return;
    event.preventDefault();
    pendingUrl = link.href;
    continueNavigation();
  });

  document.addEventListener("input", ({ target }) => {
    if (target.form === getForm()) document.getElementById("review-saved")?.remove();
  });

  document.addEventListener("htmx:afterSettle", ({ target }) => {
    // Deferred until the edits typed during the request have been restored.
    if (target.id === "reviews") setTimeout(continueNavigation);
  });
  document.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (!detail.successful) pendingUrl = null;
  });
}
