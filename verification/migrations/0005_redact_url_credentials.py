"""Release 0.1.0 stored a proxy's URL, with its password, in the errors of failed connections."""

import re
from typing import Any

from django.db import migrations

URL_USERINFO = re.compile(r"(?<=://)[^/\s\"]+@")
CONNECTION_ERROR = "The connection failed"


def redact(value: object) -> object:
    if isinstance(value, str):
        return URL_USERINFO.sub("[credentials]@", value) if CONNECTION_ERROR in value else value
    if isinstance(value, list):
        return [redact(item) for item in value]
    if isinstance(value, dict):
        return {key: redact(item) for key, item in value.items()}
    return value


def redact_stored_errors(apps: Any, schema_editor: object) -> None:
    for model_name, column, filters in (
        ("verification.Response", "detail", {"fault": "provider_error"}),
        ("verification.Judgement", "detail", {"fault": "provider_error"}),
        ("verification.BenchCall", "detail", {"fault": "provider_error"}),
        ("verification.Result", "detail", {"outcome": "unscored"}),
        ("verification.Result", "traits", {"flags__contains": "trait_fault"}),
        ("verification.Run", "reason", {}),
        ("verification.Connection", "last_test", {}),
        ("studio.Errand", "message", {}),
    ):
        rows = apps.get_model(model_name).objects
        matches = rows.filter(**filters, **{f"{column}__icontains": "@"})
        for row_id, value in list(matches.values_list("pk", column)):
            if (redacted := redact(value)) != value:
                rows.filter(pk=row_id).update(**{column: redacted})


class Migration(migrations.Migration):
    dependencies = [("verification", "0004_open_call_costs")]

    operations = [migrations.RunPython(redact_stored_errors, migrations.RunPython.noop)]
