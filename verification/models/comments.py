from django.db import models

from studio.models import Question, User
from studio.models.routes import Route, url_of
from verification.models.pointers import pointer
from verification.models.results import Result
from verification.models.runs import Pairing, Trial


class Thread(models.Model):
    """Comments on a question, or on one of its results."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="threads")
    # Not the result itself, which a retry replaces if it was unscored.
    pairing = models.ForeignKey(Pairing, models.CASCADE, null=True, related_name="+")
    trial: Trial | None = pointer(Trial, null=True)
    resolved = models.BooleanField(default=False)

    def get_absolute_url(self) -> str:
        return f"{url_of(self.route)}#comments"

    @property
    def route(self) -> Route:
        if self.pairing is None:
            return self.question.route
        result = Result.objects.filter(trial=self.trial, pairing=self.pairing).first()
        return (result or self.pairing.run).route


class Comment(models.Model):
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="comments")
    text = models.TextField()
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]


class Notice(models.Model):
    """A comment that waits for someone, until they reply or dismiss it, or it is resolved."""

    comment = models.ForeignKey(Comment, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
