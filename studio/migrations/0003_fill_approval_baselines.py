from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F
from django.utils import timezone


def fill_baselines(apps: Apps, schema_editor: object) -> None:
    """A ready question is approved as it is. Any other is approved as of its last approval."""
    Approval, Question, Template = (
        apps.get_model("studio", name) for name in ("Approval", "Question", "Template")
    )
    ready = Question.objects.filter(benchmark__requires_approval=True, status="ready")
    Template.objects.filter(id__in=ready.values("template")).update(approved_version=F("version"))
    ready.update(approved_version=F("version"), approved_at=timezone.now())
    approvals = Approval.objects.exclude(question__status="ready").order_by("id")
    for question_id, state, created_at in approvals.values_list("question", "state", "created_at"):
        version, template_id, template_version = map(int, state.split(":"))
        question = Question.objects.filter(id=question_id)
        question.update(approved_version=version, approved_at=created_at)
        template = Template.objects.filter(id=template_id, approved_version__lt=template_version)
        template.update(approved_version=template_version)


def delete_orphaned_errands(apps: Apps, schema_editor: object) -> None:
    """Earlier purges left job rows that hold a benchmark's file name, release names and tags."""
    errands = apps.get_model("studio", "Errand").objects
    errands.filter(benchmark=None, status__in=["finished", "failed"]).delete()


class Migration(migrations.Migration):
    dependencies = [("studio", "0002_approval_baselines")]

    operations = [
        migrations.RunPython(fill_baselines, migrations.RunPython.noop),
        migrations.RunPython(delete_orphaned_errands, migrations.RunPython.noop),
    ]
