from typing import Any

from django.db import migrations
from django.db.models import Count


def fill_truncated_counts(apps: Any, schema_editor: Any) -> None:
    Result, Tally = apps.get_model("verification.Result"), apps.get_model("verification.Tally")
    truncated = Result.objects.filter(flags__contains=" cut_off ")
    for group in truncated.values("pairing", "outcome", "reason").annotate(count=Count("id")):
        count = group.pop("count")
        Tally.objects.filter(**group).update(truncated=count)


class Migration(migrations.Migration):
    dependencies = [("verification", "0006_replays_and_truncated_counts")]

    operations = [migrations.RunPython(fill_truncated_counts, migrations.RunPython.noop)]
