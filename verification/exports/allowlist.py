"""The text that each share level may show. A shared template can reach no other text.

A name is `Class.attribute`, or `Class.attribute.key` for one entry of a dictionary. Numbers,
booleans, dates and ids need no entry, but are withheld like text if they have one.
"""

from enum import IntEnum


class Level(IntEnum):
    """How much a report or a release's page shows. Each level includes those before it."""

    TOTALS = 0
    QUESTIONS = 1
    ANSWERS = 2


_NAMES = (
    "Benchmark.name",
    "Release.name",
    "Release.digest",
    "Run.title",
    "RunModel.label",
    "Pairing.label",
    "Pairing.judge_name",
    "JudgeTrust.name",
    "Series.name",
    "Side.name",
    # `Report` leaves out the questions' own traits below the level ANSWERS.
    "TraitTable.title",
    "Distribution.headline",
    "MarkTally.label",
)
# Written by the studio, from figures, fixed words and the names above.
_GENERATED_TEXT = (
    "Axis.title",
    "Cell.counts",
    "Cell.lost_shown",
    "Chart.drawn",
    "Chart.title",
    "Chart.x_ticks",
    "Chart.y_ticks",
    "CostBounds.__str__",
    "Dashboard.notes",
    "Distribution.labelled_unrated",
    "Measures.binning",
    "ModelPrompts.label",
    "ModelTrust.sources",
    "Pair.caveat",
    "Pair.sentence",
    "Point.note",
    "Report.left_out",
    "Report.software",
    "Report.version",
    "Run.effective_status",
    "RunModel.get_role_display",
    "Segment.style",
    "Standing.bar",
    "Standing.labelled_guards",
    "Standing.labelled_reasons",
    "Standing.reasons",
    "TraitTable.direction",
    "Trust.counts",
)
_SETTINGS = (
    "RunModel.settings.effort",
    "RunModel.settings.max_tokens",
    "RunModel.settings.temperature",
    "Run.judging.abstention",
    "Run.judging.call_per_trait",
    "Run.judging.majority",
    "Run.judging.mode",
    "Run.judging.require_quotes",
    "Run.judging.sufficiency",
)
_QUESTIONS = (
    "AnswerSettings.system_prompt",
    "ModelPrompts.answering_prompt",
    "QuestionContent.options",
    "QuestionContent.text",
    "Record.outcome",
    "Record.people.review",
    "Record.question.options",
    "Record.question.text",
    "Record.reason",
    "Record.reason_label",
    "SharedQuestion.status",
    # `Report` breaks results down by tag alone below the level ANSWERS.
    "Line.name",
    "Report.breakdowns",
)
_ANSWERS = (
    "ClaimsRow.field",
    "Dashboard.fields",
    "Exchange.system",
    "Exchange.title",
    "Judgement.messages",
    "JudgeTrust.misread",
    "ModelPrompts.judge_prompt",
    "QuestionContent.reference",
    "Record.confidence",
    "Record.question.reference",
    "Record.ratings",
    "Record.readings",
    "Record.response",
    "Release.notes",
    "Response.messages",
    "Run.judging.rating_instructions",
    "Run.judging.reading_instructions",
    "Run.judging.reference_prompt",
)

REQUIRED_LEVELS = {
    **dict.fromkeys((*_NAMES, *_GENERATED_TEXT, *_SETTINGS), Level.TOTALS),
    **dict.fromkeys(_QUESTIONS, Level.QUESTIONS),
    **dict.fromkeys(_ANSWERS, Level.ANSWERS),
}
# The site's partial templates build links from these. A shared page has no links.
LINK_PARTS = {
    "Cell.query",
    "JudgesRow.keys",
    "MarkTally.key",
    "Pair.url",
    "Point.url",
    "Run.get_absolute_url",
    "Standing.url",
}
