"""Results in Karenina's layouts, with our outcome, and without features that a run did not use."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import orjson

from studio.formats.spreadsheets import csv_chunks
from verification.exports.records import Cost, Json, Record, TraitColumns, as_cell, records
from verification.judging import reasons
from verification.models import Pairing, Run, RunModel
from verification.reports.results import Filters
from verification.reports.standings import standings_of
from verification.reports.summary import summary

# By our reason: Karenina's category and group. A reason that is not here is no failure.
_FAILURES = {
    **dict.fromkeys(reasons.FAULTS, ("unexpected_error", "system")),
    **dict.fromkeys(["", "no_answer"], ("content", "content")),
    "abstained": ("abstention", "abstained"),
    "insufficient": ("sufficiency", "abstained"),
    "no_quote": ("deep_judgment", "autofail"),
    "provider_error": ("server_error", "retry"),
    "rate_limited": ("rate_limit", "retry"),
    "timeout": ("timeout", "retry"),
    **dict.fromkeys(
        ["empty_response", "content_blocked", "no_recorded_response"],
        ("trace_validation", "autofail"),
    ),
    **dict.fromkeys(["invalid_judge_reply", "truncated_judge_reply"], ("parsing", "system")),
    **dict.fromkeys(
        ["invalid_expected_value", "pattern_timeout"], ("template_validation", "system")
    ),
}
_TRAIT_GROUPS = {"regex": "regex", "checklist": "metric"}
_FIRST_COLUMNS = (
    "question_id success error question_text raw_llm_response parsed_gt_response "
    "parsed_llm_response template_verification_performed verify_result verify_granular_result "
    "rubric_evaluation_performed keywords"
)
_RUN_COLUMNS = (
    "answering_model parsing_model replicate execution_time timestamp answering_system_prompt "
    "parsing_system_prompt run_name export_timestamp karenina_version job_id"
)
_METRIC_COLUMNS = "metric_trait_confusion_lists metric_trait_metrics"
_LAST_COLUMNS = (
    "usage_metadata outcome reason score completed_without_errors raw_answer flags confidence "
    "review reviews answering_model_name parsing_model_name row_index"
)
_MAX_REASON_CHARACTERS = 500
# Karenina's `caveats` is an enumeration. These are the flags that it has a value for.
_CAVEATS = {"cut_off": "partial_content"}
_NO_JUDGE = {"interface": "none", "model_name": "none", "tools": [], "config_id": "none"}


class Export:
    def __init__(self, run: Run, filters: Filters) -> None:
        self.run, self.filters, self.traits = run, filters, TraitColumns(run)
        self.stamp = {
            "export_timestamp": _time(datetime.now()),
            "karenina_version": f"benchmark-studio {version('benchmark-studio')}",
            "job_id": str(run.id),
        }

    def json(self) -> Iterator[bytes]:
        run, totals = self.run, summary(self.run, standings_of(self.run))
        config = {
            "answering_models": self._models(RunModel.Role.ANSWERING),
            "parsing_models": self._models(RunModel.Role.JUDGE),
            "replicate_count": run.replicates,
            "evaluation_mode": run.judge_settings.mode,
            "system_prompt": run.answer_settings.system_prompt,
        }
        head = {
            "format_version": "2.2",
            "metadata": self.stamp | {"verification_config": config, "job_summary": totals},
            "shared_data": {
                "rubric_definition": run.rubric.stored
                if self.traits.shared and run.rubric
                else None
            },
        }
        yield orjson.dumps(head)[:-1] + b',"results":['
        for number, record in enumerate(records(run, self.filters, with_calls=True)):
            yield (b",\n" if number else b"\n") + orjson.dumps(_fit_schema(self.result(record)))
        yield b"\n]}\n"

    def csv(self) -> Iterator[bytes]:
        kinds = {trait["kind"] for trait in self.traits.shared.values()}
        metrics = _METRIC_COLUMNS if self.traits.has_own or "checklist" in kinds else ""
        header = [*_FIRST_COLUMNS.split(), *self.traits.cells({})]
        header += f"{_RUN_COLUMNS} {metrics} {_LAST_COLUMNS}".split()
        rows = map(self._row, records(self.run, self.filters, with_calls=True))
        # Karenina keys a row by `question_id` and `row_index`, and reads a byte-order mark as text.
        numbered = (row | {"row_index": index} for index, row in enumerate(rows, 1))
        cells = ([as_cell(row.get(name)) for name in header] for row in numbered)
        return csv_chunks(header, cells, byte_order_mark=False)

    def _models(self, role: str) -> list[Json]:
        models = self.run.run_models.filter(role=role).select_related("connection")
        return [_model(model) | model.settings for model in models]

    def _row(self, record: Record) -> Json:
        result = self.result(record)
        about, rubric = result["metadata"], result["rubric"] or {}
        answering, judge = record.pairing.answering, record.pairing.judge
        told = answering.settings.get("system_prompt"), self.run.answer_settings.system_prompt
        values = {name: self._trait_value(record, name) for name in record.traits}
        return {
            **self.stamp,
            **result,
            **about,
            **result["template"],
            **rubric,
            **self.traits.cells(values),
            "success": about["failure"] is None,
            "rubric_evaluation_performed": bool(rubric),
            "metric_trait_metrics": rubric.get("metric_trait_scores"),
            "answering_system_prompt": "\n\n".join(filter(None, told)),
            "parsing_system_prompt": judge and judge.settings.get("system_prompt"),
            "answering_model_name": answering.name,
            "parsing_model_name": about["parsing"] and about["parsing"]["model_name"],
            "answering_model": f"{about['answering']['interface']}:{answering.label}",
            "parsing_model": about["parsing"]
            and f"{about['parsing']['interface']}:{record.pairing.judge_label}",
        }

    def result(self, record: Record) -> Json:
        return {
            "outcome": record.outcome,
            "reason": record.reason or None,
            "score": record.score,
            "flags": record.flags.split(),
            "confidence": record.confidence,
            **record.people,
            "metadata": self._metadata(record),
            "template": self._template(record),
            "rubric": self._rubric(record) if record.traits else None,
        }

    def _metadata(self, record: Record) -> Json:
        failure = _failure(record)
        error = failure["reason"] if failure and record.outcome == "unscored" else record.fault
        made = max((call.created_at for call in record.calls), default=self.run.created_at)
        return {
            "question_id": record.key,
            "template_id": record.template.digest if record.template else "no_template",
            "result_id": str(record.id),
            "question_text": record.question["text"],
            "raw_answer": record.question.get("reference", ""),
            "keywords": record.question.get("tags", []),
            "answering": _model(record.pairing.answering),
            "parsing": _judge(record.pairing),
            "replicate": record.replicate,
            "run_name": self.run.title,
            "timestamp": _time(made),
            "execution_time": record.seconds,
            "caveats": record.flags.split(),
            "failure": failure,
            "completed_without_errors": error is None,
            "error": error,
        }

    def _template(self, record: Record) -> Json:
        is_scored, rule = record.score is not None, record.template and record.template.rule
        part = {
            "raw_llm_response": record.response,
            "parsed_llm_response": record.of_fields("value") or None,
            "parsed_gt_response": record.of_fields("expected") or None,
            "template_verification_performed": is_scored,
            "verify_result": record.outcome == "passed" if is_scored else None,
            "verify_granular_result": record.score,
            "field_results": record.of_fields("passed") or None,
            "field_scores": record.of_fields("credit") if is_scored else None,
            "field_verification_error": record.detail if record.fields and not is_scored else None,
            "composition_strategy": _strategy(rule) if rule else None,
            "usage_metadata": _usage(record.calls),
        }
        if claims := {name: field for name, field in record.fields.items() if "claims" in field}:
            part["claims"] = claims
        if self.run.judge_settings.abstention:
            part |= _guard("abstention", record, "abstained", detected_if_failed=True)
        if self.run.judge_settings.sufficiency:
            part |= _guard("sufficiency", record, "insufficient", detected_if_failed=False)
        return part

    def _trait_value(self, record: Record, name: str) -> Any:
        """A class is given by its position."""
        rating = record.traits[name]
        if rating["kind"] != "classes" or rating["value"] is None:
            return rating["value"]
        own = (trait for trait in record.question.get("traits", ()) if trait["name"] == name)
        trait = next(own, None) or self.traits.shared[name]
        return [named["name"] for named in trait["classes"]].index(rating["value"])

    def _rubric(self, record: Record) -> Json:
        rubric: dict[str, Json] = defaultdict(dict)
        for name, rating in record.traits.items():
            kind, value = rating["kind"], self._trait_value(record, name)
            if rating["reason"] == "does_not_apply":
                rubric["dynamic_rubric_skipped_traits"][name] = rating["why"]
                continue
            scores = rubric[f"{_TRAIT_GROUPS.get(kind, 'llm')}_trait_scores"]
            if rating["reason"]:
                scores[name], rubric["unscored_traits"][name] = None, rating["reason"]
            elif kind == "structured":
                scores |= {f"{name}.{part}": found for part, found in value.items()}
            else:
                scores[name] = value
            if kind == "classes" and value is not None:
                rubric["llm_trait_labels"][name] = rating["value"]
            if rating["lists"]:
                rubric["metric_trait_confusion_lists"][name] = rating["lists"]
        return rubric


def _fit_schema(result: Json) -> Json:
    """Change `result` so that Karenina's models accept it: `metadata` forbids further keys."""
    metadata, template, rubric = result["metadata"], result["template"], result["rubric"] or {}
    result |= {name: metadata.pop(name) for name in ("completed_without_errors", "error")}
    metadata["caveats"] = [_CAVEATS[flag] for flag in metadata["caveats"] if flag in _CAVEATS]
    metadata["parsing"] = metadata["parsing"] or _NO_JUDGE
    if failure := metadata["failure"]:
        failure["reason"] = failure["reason"][:_MAX_REASON_CHARACTERS]
    template["raw_llm_response"] = template["raw_llm_response"] or ""
    # These take no null. `unscored_traits` names the traits that have no value.
    for group in rubric.keys() & {"regex_trait_scores", "metric_trait_scores"}:
        rubric[group] = _drop_nulls(rubric[group])
    return result


def _drop_nulls(scores: Json) -> Json:
    return {
        name: _drop_nulls(value) if isinstance(value, dict) else value
        for name, value in scores.items()
        if value is not None
    }


def _time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat()


def _model(model: RunModel) -> Json:
    interface = "manual"
    if model.connection and model.has_own_prompts:
        interface = model.connection.service.api
    elif model.connection:
        interface = "openai_endpoint" if model.connection.service.api == "openai" else "langchain"
    config_id = model.alias or model.label
    return {"interface": interface, "model_name": model.name, "tools": [], "config_id": config_id}


def _judge(pairing: Pairing) -> Json | None:
    if pairing.majority:
        return {
            "interface": "panel",
            "model_name": "majority",
            "tools": [],
            "config_id": "majority",
        }
    return _model(pairing.judge) if pairing.judge else None


def _failure(record: Record) -> Json | None:
    if record.outcome == "passed" or record.reason not in _FAILURES:
        return None
    category, group = _FAILURES[record.reason]
    label = reasons.LABELS.get(record.reason, "Wrong answer")
    stage = (
        "verify_template"
        if record.fields
        else "parse_template"
        if record.response
        else "generate_answer"
    )
    reason = f"{label}. {record.detail}".strip()
    return {"category": category, "group": group, "stage": stage, "reason": reason, "details": None}


def _guard(name: str, record: Record, reason: str, detected_if_failed: bool) -> Json:
    """Karenina "detects" an abstention when there is one, and sufficiency when nothing lacks."""
    failed, performed = record.reason == reason, record.score is not None
    return {
        f"{name}_check_performed": performed,
        f"{name}_detected": failed == detected_if_failed if performed else None,
        f"{name}_override_applied": failed,
        f"{name}_reasoning": record.detail if failed else None,
    }


def _strategy(rule: Json) -> str:
    mode = rule.get("mode", "all")
    return f"at_least_n({rule.get('n', 1)})" if mode == "at_least" else f"{mode}_of"


def _usage(calls: list[Cost]) -> Json:
    def tokens(some: list[Cost]) -> Json:
        given, made = sum(c.input_tokens for c in some), sum(c.output_tokens for c in some)
        return {"input_tokens": given, "output_tokens": made, "total_tokens": given + made}

    return {
        "answer_generation": tokens(calls[:1]),
        "parsing": tokens(calls[1:]),
        "total": tokens(calls),
    }
