"""What people did. These rows are only ever added."""

from django.db import models

from studio.models.accounts import User, Workspace
from studio.models.benchmarks import Benchmark, Question
from studio.models.routes import url_of


class Approval(models.Model):
    question = models.ForeignKey(Question, models.CASCADE, related_name="approvals")
    # The question's and its template's versions that the approver saw.
    state = models.CharField(max_length=64)
    # Given by one of the question's editors. It takes effect with a second editor's.
    is_joint = models.BooleanField(db_default=False)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)


class Coauthor(models.Model):
    """An author of a question's revision besides its `created_by`, as after a shared import."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
    version = models.PositiveIntegerField()
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)


class Event(models.Model):
    """One entry of the activity log."""

    class Kind(models.TextChoices):
        QUESTIONS = "questions", "Questions and rubric"
        APPROVALS = "approvals", "Approvals"
        COMMENTS = "comments", "Comments"
        RUNS = "runs", "Runs"
        RELEASES = "releases", "Releases and copies"
        LINKS = "links", "Share links"
        MEMBERS = "members", "Members and access"
        CONNECTIONS = "connections", "Connections"
        SETTINGS = "settings", "Settings"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    # Only those who can see this can see the entry.
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, null=True, related_name="+")
    for_owners = models.BooleanField(default=False)
    kind = models.CharField(max_length=12, choices=Kind)
    text = models.TextField()
    # The page that it is about. Not its path, for which a command would have to import every view.
    route = models.JSONField(default=list)
    # The run that it is about, with which it is purged.
    run_id = models.UUIDField(null=True)
    # If so, what that run has cost shows beside it.
    starts_run = models.BooleanField(default=False)
    # None for the command line.
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def url(self) -> str:
        anchor = "#comments" if self.kind == self.Kind.COMMENTS else ""
        return url_of(self.route) + anchor if self.route else ""
