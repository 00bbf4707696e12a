"""Who has changed a question since its last approval.

This is derived from the revisions, which every change writes, so no interface can bypass it.
"""

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from studio import bulk
from studio.actions import activity
from studio.models import (
    Benchmark,
    Coauthor,
    Question,
    QuestionRevision,
    Template,
    TemplateRevision,
    Upload,
)


def filter_changed_by(user_id: int) -> Q:
    """Return the condition that `user_id` made an unapproved change to a question or template."""
    revisions = QuestionRevision.objects.filter(question=OuterRef("pk"))
    approved_version = OuterRef("approved_version")
    own_revisions = revisions.filter(number__gt=approved_version, created_by=user_id)
    coauthorships = Coauthor.objects.filter(
        question=OuterRef("pk"), version__gt=approved_version, user=user_id
    )
    # Earlier templates count too: a detached copy holds the changes made to its original.
    with_changed_template = revisions.filter(
        Exists(_select_unapproved_template_revisions().filter(created_by=user_id)),
        number__gte=approved_version,
    )
    # The last author counts even with no change, when an approved question is reviewed again.
    changes = map(Exists, (own_revisions, coauthorships, with_changed_template))
    return Q(Q(author=user_id), *changes, _connector=Q.OR)


def _select_unapproved_template_revisions() -> QuerySet[TemplateRevision]:
    """Return a subquery for an outer QuestionRevision, which is nested in a Question query."""
    approved_at = Coalesce(OuterRef(OuterRef("approved_at")), OuterRef("created_at"))
    is_after_approval = Q(created_at__gt=approved_at)
    is_in_use = Q(created_at__gt=OuterRef("created_at"))
    is_never_approved = Q(number__gt=F("template__approved_version"))
    was_superseded = QuestionRevision.objects.filter(
        question=OuterRef(OuterRef("question")),
        number=OuterRef(OuterRef("number")) + 1,
        created_at__lt=OuterRef("created_at"),
    )
    return TemplateRevision.objects.filter(
        is_never_approved | (is_in_use & is_after_approval),
        ~Exists(was_superseded),
        template=OuterRef("template"),
    )


def mark_approved(questions: QuerySet[Question]) -> None:
    """Record the current versions as approved. The caller holds the benchmark's lock."""
    templates = Template.objects.filter(id__in=questions.values("template"))
    templates.update(approved_version=F("version"))
    questions.update(approved_version=F("version"), approved_at=timezone.now())


class ImportAuthors:
    """The users who remapped or confirmed an upload, read before the import deletes it."""

    def __init__(self, upload: Upload) -> None:
        self._uploader_id = upload.created_by_id
        user_ids = {*upload.editors.values_list("id", flat=True), activity.actor_id()}
        self._user_ids = user_ids - {None, self._uploader_id}
        self._last_revision_id = QuestionRevision.objects.aggregate(id=Max("id", default=0))["id"]

    def record_coauthors(self, benchmark: Benchmark) -> None:
        """Make them coauthors of the revisions that the import has written to `benchmark`."""
        revisions = QuestionRevision.objects.filter(
            id__gt=self._last_revision_id,
            question__benchmark=benchmark,
            created_by=self._uploader_id,
        ).values_list("question", "number")
        for user_id in self._user_ids:
            bulk.insert(Coauthor, "question_id version", list(revisions), user_id=user_id)
