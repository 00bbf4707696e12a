"""A QA run, as YAML describes it."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, model_validator

from studio.errors import InputError, reported
from studio.text import quoted
from verification.configs import files
from verification.configs.models import Config, Text
from verification.judging.requests import Effort

_DEEPEST, _MOST_KEYS = 6, 5000
_STANDARD_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = ("map", "str", "int", "float", "bool", "null", "timestamp", "merge", "value")


class Columns(Config):
    id: Text | None = None
    question: Text | None = None
    answer: Text | None = None
    ignore: Annotated[tuple[Text, ...], Field(strict=False)] = ()


class Dataset(Config):
    # A file, a folder, a stored benchmark, or a data set on Hugging Face.
    name: Text | None = None
    subset: Text | None = None
    split: Text | None = None
    instances: Text | None = None
    answers: Text | None = None
    columns: Columns = Field(default_factory=Columns)
    check: Literal["reference", "text", "number", "choice"] | None = None

    @model_validator(mode="after")
    def _says_where(self) -> Self:
        if bool(self.instances) != bool(self.answers) or not (self.name or self.instances):
            raise ValueError("Give a name, or both instances and answers.")
        return self


class _Model(Config):
    checkpoint: Text | None = None
    provider: Text | None = None
    connection: Text | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1, le=10**7)
    effort: Effort | None = None
    system_prompt_path: Text | None = None


class Answering(_Model):
    import_path: Text | None = Field(None, pattern=r"^\w+(\.\w+)*:\w+(\.\w+)*$")

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.checkpoint) == bool(self.import_path):
            raise ValueError("Give either a checkpoint or an import_path.")
        if self.import_path and (unused := self.model_fields_set - {"import_path"}):
            raise ValueError(
                f"A function is given only the question, so it takes no {min(unused)}."
            )
        return self


class Judge(_Model):
    checkpoint: Text
    user_prompt_path: Text | None = None


class Evaluation(Config):
    max_concurrency: int | None = Field(None, ge=1, le=1024)
    # The first so many questions, or with a seed, a random sample.
    samples: int | None = Field(None, ge=1)
    seed: int | None = None
    replicates: int = Field(1, ge=1)
    confidence: bool = True
    max_cost: float | None = Field(None, ge=0)
    timeout: float | None = Field(None, gt=0)


class Output(Config):
    results_file: Text | None = None
    langfuse: bool = False


class Pipeline(Config):
    task_name: Literal["qa"]
    run_name: Text = ""
    dataset: Dataset
    model: Answering
    judge: Judge | None = None
    evaluation: Evaluation = Field(default_factory=Evaluation)
    output: Output = Field(default_factory=Output)


class _File(Config):
    run_benchmark: Pipeline


def read_pipeline(path: Path) -> Pipeline:
    try:
        # Only its tree: nothing is constructed, and 007 and "no" stay as typed.
        root = yaml.compose(files.read_text(path), yaml.SafeLoader)
        content = _Tree().read(root, 0) if root else None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: This cannot be read as YAML: {error.problem}.") from None
    except yaml.YAMLError, RecursionError, ValueError, OverflowError:
        raise InputError(f"{path} cannot be read as YAML.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must start with “run-benchmark:”.")
    with reported(path):
        return _File.model_validate(content).run_benchmark


class _Tree:
    """Groups of texts. A hyphen in a key is an underscore."""

    def __init__(self) -> None:
        self._keys = 0

    def read(self, node: yaml.Node, depth: int) -> Any:
        if isinstance(node, yaml.SequenceNode):
            # No setting is a nested list, and its own check says so by name.
            return [n.value if isinstance(n, yaml.ScalarNode) else [] for n in node.value]
        if (tag := node.tag.removeprefix(_STANDARD_TAG)) not in _PLAIN_TAGS:
            raise _problem(node, f"the tag {quoted(tag)} is not allowed")
        if isinstance(node, yaml.ScalarNode):
            return None if tag == "null" else node.value
        self._keys += len(node.value)
        if depth > _DEEPEST or self._keys > _MOST_KEYS:
            raise _problem(node, "it is nested too deeply, or too long")
        group: dict[str, Any] = {}
        for key, value in node.value:
            if (name := str(self.read(key, depth + 1)).replace("-", "_")) in group:
                raise _problem(key, f"{quoted(name)} is there twice")
            group[name] = self.read(value, depth + 1)
        if isinstance(group.get("<<"), dict):
            group = group.pop("<<") | group
        return {name: value for name, value in group.items() if value is not None}


def _problem(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
