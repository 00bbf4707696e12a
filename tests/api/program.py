"""A program that calls the REST API, by the names in its OpenAPI document."""

import json
import re
from typing import NamedTuple

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils.encoding import force_bytes

from studio.actions.tokens import create_token, use_token
from studio.models import Question, RubricRevision, Template, User
from studio.project.api import api
from tests.builders import field, sums_csv


class Operation(NamedTuple):
    method: str
    path: str

    @property
    def ids(self):
        return re.findall(r"{(\w+)}", self.path)


# From the routers, since an operation can be left out of the document.
OPERATIONS = {
    operation.view_func.__name__: Operation(
        method.lower(), "/api/v1" + re.sub(r"{\w+:", "{", operation.path)
    )
    for _, router in api._routers
    for view in router.path_operations.values()
    for operation in view.operations
    for method in operation.methods
}
TEMPLATE = {"fields": [field()]}


class Program:
    def __init__(self, who, **options):
        self.secret, headers = None, {}
        if who:
            place = who.memberships.order_by("id").first() if isinstance(who, User) else who
            self.secret = create_token(place, "Test", **options)
            use_token(self.secret)  # The first use of a day is written down.
            headers = {"Authorization": f"Bearer {self.secret}"}
        self.client = Client(headers=headers, enforce_csrf_checks=True)

    def call(self, name, ids=None, body=None, **query):
        method, path = OPERATIONS[name]
        send, url = getattr(self.client, method), path.format(**ids or {})
        if method == "get":
            response = send(url, query)
        elif "import" in name:
            filename, text = body["file"]
            response = send(url, body | {"file": SimpleUploadedFile(filename, force_bytes(text))})
        else:
            typed = body if isinstance(body, str | bytes) else json.dumps(body) if body else ""
            response = send(url, typed, "application/json", query_params=query)
        return response

    def ok(self, name, ids=None, body=None, **query):
        response = self.call(name, ids, body, **query)
        assert response.status_code in (200, 201, 204), (name, response.text)
        if response.streaming:
            return response.getvalue()
        return response.json() if response.content else None

    def refused(self, name, ids=None, body=None, status=422, **query):
        response = self.call(name, ids, body, **query)
        assert response.status_code == status, response.text
        return response.json()["error"]

    def everything(self, name, ids=None, **query):
        items, cursor = [], ""
        while cursor is not None:
            page = self.ok(name, ids, cursor=cursor, **query)
            items, cursor = items + page["items"], page["next"]
        return items


def example(name, ids):
    """A body that the operation takes, as things now are."""
    question = Question.objects.get(id=ids["question_id"])
    model = {"name": "m", "connection": str(ids["connection_id"])}
    file = {"file": ("sums.csv", sums_csv(2))}
    return {
        "create_benchmark": {"name": "New"},
        "change_benchmark": {"description": "Sums"},
        "import_benchmark": file,
        "import_questions": file,
        "add_question": {"content": {"text": "Why?"}},
        "edit_question": {"version": question.state, "content": question.revision.stored},
        "set_status": {"status": "ready"},
        "approve_question": {"version": question.state, "approved": True},
        "add_template": {"name": "Numbers", "content": TEMPLATE},
        "edit_template": {
            "version": Template.objects.get(id=ids["template_id"]).version,
            "content": TEMPLATE,
        },
        "edit_rubric": {"version": RubricRevision.objects.count(), "traits": []},
        "create_release": {"name": "v2"},
        "launch_run": {"answering": [model], "judges": [model]},
        "review_result": {"verdict": "failed"},
    }.get(name)
