import re

from django.apps.registry import Apps
from django.db import migrations


def fill_purged_runs(apps: Apps, schema_editor: object) -> None:
    """Only the activity log has the numbers of the runs that were purged."""
    Event, PurgedRun = apps.get_model("studio.Event"), apps.get_model("verification.PurgedRun")
    for event in Event.objects.filter(kind="runs", run_id=None):
        if event.benchmark_id and (match := re.match(r"Purged run (\d+)\.", event.text)):
            PurgedRun.objects.create(
                benchmark_id=event.benchmark_id, number=match[1], created_at=event.created_at
            )


def fill_turn_reviewers(apps: Apps, schema_editor: object) -> None:
    Review, Turn = apps.get_model("verification.Review"), apps.get_model("verification.Turn")
    reviews = Review.objects.filter(replacement=None, passed__isnull=False, turn__isnull=False)
    for turn_id, user_id in reviews.exclude(created_by=None).values_list("turn", "created_by"):
        answered = Turn.objects.get(id=turn_id)
        for turn in Turn.objects.filter(trial=answered.trial_id, queue=answered.queue_id):
            turn.reviewed_by.add(user_id)


class Migration(migrations.Migration):
    dependencies = [("verification", "0002_purged_runs_and_turn_reviewers")]

    operations = [
        migrations.RunPython(fill_purged_runs, migrations.RunPython.noop),
        migrations.RunPython(fill_turn_reviewers, migrations.RunPython.noop),
    ]
