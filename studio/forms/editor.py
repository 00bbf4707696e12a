"""The question editor. Its whole state is the posted data, so no step loses what was typed."""

from collections.abc import Sequence

from django.http import QueryDict

from studio.actions.questions import Edit
from studio.formats.expectations import following_the_answer
from studio.forms import field_card, pass_rule, pins, question, trait_card
from studio.forms.base import ExampleForm, Form, Rows, fill
from studio.forms.field_card import FieldCard
from studio.scoring.lint import Problem, lint_rule
from studio.scoring.question import Example, QuestionContent
from studio.scoring.rules import attainable, rule_sentence
from studio.scoring.template import MAX_FIELDS, TemplateContent
from studio.scoring.traits import Trait


def data_for(
    content: QuestionContent | None, template: TemplateContent | None, based_on: str = ""
) -> QueryDict:
    data = QueryDict(mutable=True)
    fill(data, {"based_on": based_on} | (question.values_of(content) if content else {}))
    for example in content.examples if content else ():
        Rows(data, "example").add(example.model_dump())
    expected, overrides = (content.expected, content.overrides) if content else ({}, {})
    if content:
        pins.write(data, content)
        trait_card.write(data, content.traits)
    for field in template.fields if template else ():
        shown = field_card.with_override(field, overrides.get(field.id))
        values = field_card.values_of(shown, expected.get(field.id))
        Rows(data, "field").add(values | {"own": field.id in overrides}, field.id)
    pass_rule.add_group(data, template.rule if template else None, pass_rule.ROOT)
    return data


class Editor:
    """`content` and `template` are the edited version, which supplies all that has no input."""

    def __init__(
        self,
        data: QueryDict,
        content: QuestionContent | None,
        template: TemplateContent | None,
        shared_traits: Sequence[Trait] = (),
    ) -> None:
        self.data, self._stored = data, content
        self.question = question.QuestionForm(data)
        self.question.is_valid()
        examples = Rows(data, "example")
        self.examples = {
            row: ExampleForm(data, prefix=examples.prefix(row)) for row in examples.ids
        }
        changes = self.question.changes(content) | pins.changes(data)
        changes["examples"] = tuple(
            Example(**f.cleaned_data) for f in self.examples.values() if f.is_valid()
        )
        self.shared_traits = shared_traits
        self.traits = trait_card.TraitCards(data, content.traits if content else (), shared_traits)
        changes["traits"] = self.traits.traits
        self.content = (content or QuestionContent(text="?")).model_copy(update=changes)
        fields, before = Rows(data, "field"), {f.id: f for f in template.fields} if template else {}
        self.cards = [
            FieldCard(data, fields.prefix(row), row, self.content, before.get(row))
            for row in fields.ids[:MAX_FIELDS]
        ]
        self.names = {card.field_id: card.value_of("name") for card in self.cards}
        self.rule = pass_rule.RuleGroup(data, self.names)
        self.template = self._build_template()

    def rule_lint(self) -> list[Problem]:
        return list(lint_rule(self.template.rule if self.template else None))

    def _forms(self) -> list[Form]:
        return [
            self.question,
            *self.examples.values(),
            *self.cards,
            *self.traits.cards,
            *(self.rule.walk() if self.cards else ()),
        ]

    def is_valid(self) -> bool:
        return all([form.is_valid() for form in self._forms()])  # noqa: C419 - each must find its errors

    def hide_errors(self) -> None:
        for form in self._forms():
            form.hide_errors()

    def edit(self) -> Edit:
        expected = {
            card.field_id: card.expected for card in self.cards if card.expected is not None
        }
        overrides = {card.field_id: card.override for card in self.cards if card.override}
        drafted_by = self.content.drafted_by if self.cards else ""
        content = self.content.model_copy(
            update={"expected": expected, "overrides": overrides, "drafted_by": drafted_by}
        )
        content = following_the_answer(self._stored, content, self.template)
        return Edit(
            content, self.template, self.data.get("based_on", ""), bool(self.data.get("detach"))
        )

    def _build_template(self) -> TemplateContent | None:
        """Also gives each card its share of the score, even while some are unfinished."""
        names = set()
        for card in self.cards:
            card.is_valid()
            if (name := card.cleaned_data.get("name")) in names and name:
                card.add_error("name", "Another field has this name.")
            names.add(name)
        weights = [card.cleaned_data.get("weight", 0) for card in self.cards]
        rule_is_valid = all([group.is_valid() for group in self.rule.walk()])  # noqa: C419
        rule = self.rule.rule() if self.rule.is_custom and rule_is_valid else None
        best = attainable(weights, rule)
        for card, weight in zip(self.cards, weights, strict=True):
            card.share = weight / best if best else 0.0
        if self.cards and not best and "weight" not in self.cards[0].errors:
            self.cards[0].add_error("weight", "At least one field needs a weight above 0.")
        self.rule_sentence = rule_sentence(rule, self.names) if rule_is_valid else ""
        fields = tuple(card.shared for card in self.cards if card.shared and not card.errors)
        complete = fields and len(fields) == len(self.cards) and rule_is_valid
        return TemplateContent(fields=fields, rule=rule) if complete else None
