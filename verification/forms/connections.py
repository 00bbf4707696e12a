import json
from typing import Any

import orjson
from django import forms

from studio.errors import InputError
from studio.formats.cells import parse_json
from studio.formats.limits import RowError
from studio.forms.base import Form, Text, lines
from studio.forms.settings import SettingsForm
from studio.text import quoted
from verification.engine.window import MOST
from verification.models import Connection
from verification.providers.endpoints import tidy_address
from verification.providers.layouts import Layout, at
from verification.providers.prices import read_price


class ConnectionForm(SettingsForm):
    name = forms.CharField(max_length=100)
    base_url = forms.CharField(max_length=500, label="Address")
    key = forms.RegexField(
        r"^[!-~]*\Z",
        strip=True,
        max_length=4000,
        required=False,
        label="API key",
        widget=forms.PasswordInput({"autocomplete": "off"}),
        error_messages={"invalid": "A key has no spaces or unusual characters. Copy it again."},
    )
    forget_key = forms.BooleanField(required=False, label="Remove the stored key")
    max_concurrency = forms.IntegerField(
        min_value=1,
        max_value=MOST,
        required=False,
        label="Most calls at once",
        help_text="Over all runs. Leave empty to have it found by itself.",
    )
    prices = Text(
        placeholder="my-model = 0.50, 1.50",
        help_text="In place of the published price: dollars per million tokens in, then out.",
    )

    def __init__(self, data: Any, connection: Connection) -> None:
        prices = "\n".join(
            f"{model} = {a:.15g}, {b:.15g}" for model, (a, b) in connection.prices.items()
        )
        initial = {
            name: getattr(connection, name) for name in ("name", "base_url", "max_concurrency")
        }
        super().__init__(data, initial=initial | {"prices": prices})
        self.connection, service = connection, connection.service
        self.fields["base_url"].help_text = service.help
        if connection.key_is_lost:
            self.fields["key"].help_text = "The stored key cannot be read here. Enter it again."
        elif connection.encrypted_key:
            self.fields["key"].help_text = "A key is stored. Leave this empty to keep it."
        else:
            self.fields["key"].required = bool(service.base_url) and not service.local
            needed = "" if self.fields["key"].required else "Only if the server asks for one. "
            self.fields["key"].help_text = f"{needed}It is stored encrypted and never shown again."
        if connection.from_environment:
            del self.fields["base_url"], self.fields["key"]

    def clean_name(self) -> str:
        name, mine = str(self.cleaned_data["name"]), self.connection
        others = Connection.objects.filter(workspace=mine.workspace, offered=True).exclude(
            id=mine.id
        )
        if others.filter(name=name).exists():
            raise forms.ValidationError("Another connection has this name.")
        return name

    def clean_base_url(self) -> str:
        try:
            return tidy_address(self.cleaned_data["base_url"], self.connection.service.api)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def clean_key(self) -> str:
        key = str(self.cleaned_data["key"])
        if key and "base_url" in self.stale_field_names:
            raise forms.ValidationError(
                "Someone changed the address meanwhile. Check it, then save again to use this key."
            )
        return key

    def clean_prices(self) -> dict[str, list[float]]:
        prices = {}
        for line in lines(self.cleaned_data["prices"]):
            if not (price := read_price(line)):
                raise forms.ValidationError(f"Write {quoted(line)} as: model = 0.50, 1.50")
            prices[price[0]] = price[1]
        return prices


def _path(label: str, help_text: str = "", required: bool = False) -> forms.Field:
    return forms.RegexField(
        r"^([^.]+(\.[^.]+)*)?\Z",
        strip=True,
        max_length=200,
        required=required,
        label=label,
        help_text=help_text,
        error_messages={"invalid": "Separate names with single dots, such as data.answer."},
    )


class ApplicationForm(ConnectionForm):
    question_path = _path("Question's path", "Such as messages.0.content.", required=True)
    model_path = _path("Model name's path", "If one address serves several versions.")
    body = Text(
        rows=3,
        max_length=100_000,
        label="The rest of the request",
        placeholder='{"stream": false}',
        help_text="JSON. It is not encrypted, so leave secrets out.",
    )
    answer_path = _path(
        "Answer's path", "Such as data.answer. -1 is the last of a list.", required=True
    )
    explanation_path = _path("Explanation's path")
    confidence_path = _path("Confidence's path")
    confidence_scale = forms.TypedChoiceField(
        choices=[(1, "0 to 1"), (100, "0 to 100")], coerce=int, label="Its scale"
    )
    key_header = forms.RegexField(
        r"(?i)^(?!(host|accept.*|connection|expect|upgrade|te|(content|transfer|proxy)-.*)\Z)"
        r"[a-z0-9_-]*\Z",
        strip=True,
        max_length=100,
        required=False,
        label="Header for the key",
        help_text="Such as X-API-Key. Leave empty for Authorization: Bearer.",
        error_messages={"invalid": "This header cannot carry a key."},
    )

    def __init__(self, data: Any, connection: Connection) -> None:
        super().__init__(data, connection)
        del self.fields["prices"]
        layout = Layout(**connection.layout)
        body = json.dumps(layout.body, indent=2, ensure_ascii=False) if layout.body else ""
        self.initial = {**self.initial, **layout.model_dump(), "body": body}

    def clean_body(self) -> dict[str, Any]:
        typed = self.cleaned_data["body"] or "{}"
        try:
            parse_json(typed)  # For its checks. It would turn 0.70 into text.
            body = orjson.loads(typed)
        except (RowError, orjson.JSONDecodeError) as error:
            raise forms.ValidationError(str(error)) from None
        if not isinstance(body, dict):
            raise forms.ValidationError("This must be a JSON object, in curly brackets.")
        return body

    def clean(self) -> None:
        if self.errors:
            return
        layout = Layout(**{name: self.cleaned_data.pop(name) for name in Layout.model_fields})
        try:
            sent = layout.request("question", "model")
            if layout.model_path and at(sent, layout.model_path) != "model":
                raise ValueError("The question and the model's name each need a place.")
        except ValueError as error:
            self.add_error("question_path", str(error))
        self.cleaned_data["layout"] = layout.model_dump()


def form_for(data: Any, connection: Connection) -> ConnectionForm:
    return (ApplicationForm if connection.is_application else ConnectionForm)(data, connection)


class TrialForm(Form):
    model = forms.CharField(max_length=200, label="Model to test")
    question = Text(required=True, max_length=10_000, initial="What is the capital of France?")

    def __init__(self, data: Any, connection: Connection) -> None:
        super().__init__(data, initial={"model": connection.last_test.get("model")})
        if connection.is_application:
            self.fields["model"].label = "Its name in runs"
            self.initial = {"model": next(iter(connection.model_names), "")}
        else:
            del self.fields["question"]
