"""An open editor without a browser: it posts its whole draft with each button, as the page does."""

from django.urls import reverse

from studio.forms import editor
from studio.models import Question
from studio.views.editor import stored


def opened(question):
    """The data that the editor's page would post, untouched."""
    question = Question.objects.get(id=question.id)
    data = editor.data_for(*stored(question), question.state)
    editor.Editor(data, None, None)
    return dict(data.lists())


def models(connection, **names):
    inputs = {}
    for role, name in names.items():
        inputs |= {f"bench-{role}-name": name, f"bench-{role}-connection": str(connection.id)}
    return inputs


class Editing:
    def __init__(self, client, question, inputs=()):
        self.client, self.question = client, question
        self.data = opened(question) | dict(inputs)

    def type(self, response=None, **inputs):
        """An input of the field "answer" is named with its own name alone."""
        self.data |= {f"field-answer-{name}": value for name, value in inputs.items()}
        self.data |= {} if response is None else {"bench-response": response}
        return self

    def _post(self, url, action, more):
        posted = self.data | {"action": action} | more
        return self.client.post(url, posted, headers={"HX-Request": "true"})

    def press(self, action, **more):
        page = self._post(self.question.get_absolute_url(), action, more)
        if page.context:
            self.data = dict(page.context["editor"].data.lists())
        return page

    def bench(self, action="score", **more):
        url = reverse("bench", args=[self.question.benchmark_id, self.question.id])
        page = self._post(url, action, more)
        self.data["bench-response"] = page.context["text"]
        return page

    def verdict(self, action="score", **more):
        verdict = self.bench(action, **more).context["bench"].current.sample.verdict
        return verdict.outcome, verdict.reason or verdict.score

    def save(self, action="save"):
        assert "HX-Redirect" in self.press(action).headers
        self.data |= opened(self.question)
        return Question.objects.get(id=self.question.id)
