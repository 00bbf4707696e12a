"""Checkpoints in and out, and small ones to start from."""

import io
import json

from studio.actions.checkpoint_exports import entries_of, export_checkpoint
from studio.actions.checkpoints import import_checkpoint
from studio.formats.karenina.document import Notes
from studio.models.releases import rubric_in
from tests.outside import shared

SOURCE = 'class Answer(BaseAnswer):\n    n: int = VerifiedField("The sum.", 2, NumericExact())\n'
LOOP = """class Answer(BaseAnswer):
    n: int = Field(description="The <b>number</b>.")

    def verify(self):
        return all(self.n % d for d in range(2, self.n))
"""


def sample(name):
    return json.loads(shared(f"karenina/checkpoints/{name}.jsonld").read_bytes())


def properties(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def question(key="q", text="1 + 1?", source=SOURCE, **item):
    parts = {"text": text, "acceptedAnswer": {"text": "2"}}
    parts |= {"hasPart": {"name": "T", "text": source}}
    parts |= {"additionalProperty": properties(finished=True)}
    return {"@id": key, "dateCreated": "then", "dateModified": "then", "item": parts | item}


def checkpoint(*questions, **root):
    head = {"@context": {}, "name": "Sums", "dateCreated": "then", "dateModified": "then"}
    return head | {"dataFeedElement": list(questions)} | root


def encoded(file):
    return file if isinstance(file, bytes) else json.dumps(file).encode()


def load(workspace, file):
    return import_checkpoint(workspace, io.BytesIO(encoded(file)))


def save(benchmark, notes=None):
    return json.loads(b"".join(export_checkpoint(benchmark, notes or Notes())))


def entries(benchmark):
    return list(entries_of(benchmark.live_questions()))


def held(benchmark):
    """All that makes it the benchmark that it is."""
    shared_by = {}
    sharing = [
        shared_by.setdefault(template, len(shared_by))
        for template in benchmark.live_questions().values_list("template", flat=True)
    ]
    rows = [
        (e.key, e.status, e.content, e.template, e.responses, e.labels, e.sampled)
        for e in entries(benchmark)
    ]
    return benchmark.name, benchmark.description, rubric_in(benchmark), rows, sharing


def property_of(owner, name):
    return next((p for p in owner.get("additionalProperty", ()) if p["name"] == name), None)
