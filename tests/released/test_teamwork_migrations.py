"""The data migrations for approvals, purged runs and queues, on rows as 0.1.0 left them."""

from importlib import import_module

from django.apps import apps

from studio.actions import approvals, errands
from studio.models import Errand, Question, Role, Template
from tests.builders import member, sums
from tests.pages.test_approvals import approve, edit
from tests.pages.test_authorship import list_approvers
from tests.review.scenes import recorded_run, run_again, work
from tests.review.test_queues import waiting
from verification.actions.purge import purge_run
from verification.models import PurgedRun, Turn
from verification.review.queues import start_queue


def run_data_migration(module_name):
    for operation in import_module(module_name).Migration.operations:
        operation.code(apps, None)


def test_upgrade_bars_only_the_editors_since_the_last_approval(workspace, owner):
    bea, cy = (member(workspace, Role.CURATOR, name) for name in ("bea", "cy"))
    approvals.require_approval(sums(workspace, 2), True, owner)
    for key in ("q0", "q1"):
        edit(owner, key, reference="One")
        approve(cy, key)
    edit(bea, reference="Two")
    edit(cy, reference="Three")
    Errand.objects.create(
        workspace=workspace, title="Left by a purge", arguments={}, status="finished"
    )
    Question.objects.update(approved_version=0, approved_at=None)
    Template.objects.update(approved_version=0)
    run_data_migration("studio.migrations.0003_fill_approval_baselines")
    edit(bea, "q1", reference="Two")
    assert list_approvers([owner, bea, cy]) == ["Ada"]
    assert list_approvers([owner, bea, cy], "q1") == ["Ada", "Cy"]
    assert not Errand.objects.exists()


def test_upgrade_keeps_purged_numbers_and_who_reviewed_each_turn(workspace, owner):
    run = recorded_run(workspace, 1)
    work(start_queue(run, "audit", 1, owner, twice=1), owner)
    errands.work_on(purge_run(run_again(run.benchmark), owner).id)
    PurgedRun.objects.all().delete()
    Turn.reviewed_by.through.objects.all().delete()
    run_data_migration("verification.migrations.0003_fill_purged_runs_and_turn_reviewers")
    assert (waiting(owner, workspace), run_again(run.benchmark).number) == ([], 3)
