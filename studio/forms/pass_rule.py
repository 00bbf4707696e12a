"""The pass rule as nested groups of tick boxes."""

from collections.abc import Iterator

from django import forms
from django.http import QueryDict

from studio.forms.base import Form, Rows
from studio.scoring.rules import Rule

ROOT, EVERY = "root", "every"
MAX_DEPTH = 30
_WAS_CUSTOM = "rule-was-custom"

_MODES = [
    ("all", "All of these"),
    ("any", "Any of these"),
    ("at_least", "At least a number of these"),
]


def add_group(data: QueryDict, rule: Rule | None, group: str = "") -> str:
    members = rule.members if rule else ()
    values = {
        "mode": rule.mode if rule else EVERY,
        "n": rule.n if rule else 1,
        "members": [member for member in members if isinstance(member, str)],
        "groups": [add_group(data, member) for member in members if isinstance(member, Rule)],
    }
    return Rows(data, "rule").add(values, group)


class RuleGroup(Form):
    def __init__(
        self,
        data: QueryDict,
        names: dict[str, str],
        group: str = ROOT,
        seen: set[str] | None = None,
        depth: int = 0,
    ) -> None:
        super().__init__(data, prefix=f"rule-{group}")
        self._posted_data = data
        self.group, seen = group, seen or {ROOT}
        every = [(EVERY, "Every field")] if group == ROOT else []
        self.fields["mode"] = forms.ChoiceField(choices=every + _MODES, label="To pass, it takes")
        self.is_custom = self.value_of("mode") != EVERY
        if self.is_custom:
            data[_WAS_CUSTOM] = "true"
        # A rule that has never been custom starts with every field ticked.
        ticked = data.getlist(self.add_prefix("members")) if _WAS_CUSTOM in data else names
        data.setlist(self.add_prefix("members"), [field for field in names if field in ticked])
        self.fields["members"] = forms.MultipleChoiceField(
            choices=list(names.items()),
            required=False,
            widget=forms.CheckboxSelectMultiple,
            label="Fields",
        )
        if self.value_of("mode") == "at_least":
            data.setdefault(self.add_prefix("n"), "1")
            self.fields["n"] = forms.IntegerField(min_value=1, label="How many")
        self.groups = []
        for inner in Rows(data, self.add_prefix("groups")).ids if self.is_custom else ():
            if inner not in seen and depth < MAX_DEPTH:
                seen.add(inner)
                self.groups.append(RuleGroup(data, names, inner, seen, depth + 1))

    def get_hidden_values(self) -> list[tuple[str, str]]:
        """Return the (name, value) pairs that this mode hides, so that a change back keeps them."""
        if self.is_custom:
            names = [] if "n" in self.fields else [self.add_prefix("n")]
            names += [_WAS_CUSTOM] if self.group == ROOT else []
        else:
            names = [name for name in self.data if name.startswith("rule-")]
            names.remove(self.add_prefix("mode"))
        return [(name, value) for name in names for value in self._posted_data.getlist(name)]

    def clean(self) -> None:
        count = len(self.cleaned_data.get("members", [])) + len(self.groups)
        if self.is_custom and not count:
            self.add_error("members", "Tick at least one field.")
        elif self.cleaned_data.get("n", 0) > count:
            self.add_error("n", f"That is more than the {count} to choose from.")

    def walk(self) -> Iterator[RuleGroup]:
        yield self
        for group in self.groups:
            yield from group.walk()

    def rule(self) -> Rule:
        cleaned = self.cleaned_data
        members = (*cleaned["members"], *(group.rule() for group in self.groups))
        return Rule(mode=cleaned["mode"], n=cleaned.get("n", 1), members=members)
