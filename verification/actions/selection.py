"""Which of a benchmark's questions a run takes."""

import re

from django.db.models import Exists, OuterRef, Q

from studio.errors import InputError
from studio.models.benchmarks import QuestionRevision, QuestionSet, Status
from studio.models.releases import Edition, questions_of
from studio.scoring.base import Spec
from studio.text import listed, quoted

MAX_LISTED = 10_000
MAX_RANGES = 200

LEFT_OUT = {"not_ready": "not ready", "need_a_judge": "in need of a judge"}
LEFT_OUT |= {"has_attachment": "with an image or other attachment that cannot be sent"}


class Selection(Spec):
    keys: tuple[str, ...] = ()
    # Counted from 0 among the questions that the other settings leave: "0,2,5-7".
    positions: str = ""
    tag: str = ""
    drafts: bool = False
    # With no judge, leaves out the questions that need one instead of refusing to start.
    skip_judged: bool = False


def select(
    edition: Edition, selection: Selection, has_judge: bool
) -> tuple[QuestionSet, dict[str, int]]:
    """The questions, and how many were left out for each cause."""
    questions = questions_of(edition)
    if selection.keys:
        questions = _with_keys(questions, selection.keys)
    if selection.tag:
        questions = questions.tagged(selection.tag)
    # Such a question is never ready, so only the content of the others is searched.
    unready = questions.alias(current_status=questions.column("status")).filter(
        ~Q(current_status=Status.READY)
    )
    with_attachment = filter_by_part(unready, "unsent_attachments")
    left_out = {"has_attachment": with_attachment.count()}
    if not selection.drafts:
        left_out["not_ready"] = unready.count() - left_out["has_attachment"]
        questions = questions.ready()
    elif left_out["has_attachment"]:
        questions = questions.exclude(id__in=with_attachment.values("id"))
    if selection.positions:
        questions = _at_positions(questions, selection.positions)
    if not has_judge and (judged := questions.needing_a_judge(True).count()):
        if not selection.skip_judged:
            raise InputError(
                f"A judge must read the responses to {judged:,} of these questions. "
                "Name one (--parsing-model), or read the values by pattern."
            )
        left_out["need_a_judge"] = judged
        questions = questions.needing_a_judge(False)
    return questions, {cause: count for cause, count in left_out.items() if count}


def filter_by_part(questions: QuestionSet, part: str) -> QuestionSet:
    """Return the questions whose content has a non-empty `part`, such as "passages"."""
    revisions = QuestionRevision.objects.filter(
        question=OuterRef("pk"), number=OuterRef("revision_number"), stored__has_key=part
    )
    return questions.annotate(revision_number=questions.column("version")).filter(Exists(revisions))


def describe_left_out(left_out: dict[str, int]) -> str:
    return listed(f"{count:,} {LEFT_OUT[cause]}" for cause, count in left_out.items())


def _with_keys(questions: QuestionSet, keys: tuple[str, ...]) -> QuestionSet:
    if len(keys) > MAX_LISTED:
        raise InputError(f"At most {MAX_LISTED:,} question ids can be listed. Use a tag instead.")
    questions = questions.filter(key__in=keys)
    if unknown := sorted(set(keys) - set(questions.values_list("key", flat=True))):
        raise InputError(f"No question has the id {listed(map(quoted, unknown[:5]), 'or')}.")
    return questions


def _at_positions(questions: QuestionSet, positions: str) -> QuestionSet:
    ids = list(questions.values_list("id", flat=True))
    singles, ranges = [], []
    for part in positions.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", part)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise InputError(f"{quoted(part)} is not a position or a range such as 5-7.")
        first, last = int(match[1]), int(match[2] or match[1])
        if last >= len(ids):
            raise InputError(
                f"There is no question {last}: there are {len(ids):,}, counted from 0."
            )
        if first == last:
            singles.append(ids[first])
        else:
            ranges.append(Q(id__range=(ids[first], ids[last])))
    if len(singles) > MAX_LISTED or len(ranges) > MAX_RANGES:
        raise InputError(f"At most {MAX_LISTED:,} positions and {MAX_RANGES} ranges can be listed.")
    return questions.filter(Q(Q(id__in=singles), *ranges, _connector=Q.OR))
