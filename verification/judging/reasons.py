"""Why a result or a trait can be unscored. A fault can be retried, and makes a run incomplete."""

FAULTS = {
    "provider_error": "Provider error",
    "rate_limited": "Rate limited",
    "timeout": "Timed out",
    "request_refused": "Request refused",
    "prompt_truncated": "Prompt over the context length",
    "content_blocked": "Blocked by the provider",
    "empty_response": "Empty response",
    "invalid_judge_reply": "Unreadable judge reply",
    "truncated_judge_reply": "Judge reply cut off",
    "pattern_timeout": "Pattern took too long",
    "invalid_expected_value": "Expected value missing or invalid",
    "no_embeddings": "No embedding model",
    "no_judge": "No judge",
    "internal_error": "Internal error",
}
NOT_APPLICABLE = {
    "no_template": "No template",
    "needs_rebuilding": "Template needs rebuilding",
    "not_run": "Kept, and not run",
    "no_recorded_response": "No recorded response",
    "no_claims": "No claims",
    "rubric_only": "Rubric only",
    "tie": "Judges tied",
    "does_not_apply": "Does not apply",
    "needs_a_judge": "Needs a judge",
}
# These fail a result, and are counted apart from wrong answers.
GUARDS = {
    "no_answer": "No answer found",
    "abstained": "Abstained",
    "insufficient": "Says too little",
    "no_quote": "No real quote",
}
LABELS = FAULTS | NOT_APPLICABLE | GUARDS

# A flagged result is scored, and worth a look.
FLAGS = {
    "quote_not_found": "Quote not found",
    "claims_left_out": "Claims left out",
    "cut_off": "Response cut off",
    "trait_fault": "A trait met a fault",
}
