import pytest
from pydantic import ValidationError

from studio.errors import problems_by_name, problems_by_path
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from studio.scoring.traits import Classes, Score
from tests.builders import field

SCORE = {"name": "Depth", "description": "How deep."}


def get_error(model, values):
    with pytest.raises(ValidationError) as raised:
        model.model_validate(values)
    return raised.value


@pytest.mark.parametrize(
    ("model", "values", "expected"),
    [
        (
            QuestionContent,
            {"text": "Q", "options": ["a"] * 27},
            "options: This can have at most 26 items.",
        ),
        (QuestionContent, {"text": "Q", "tags": "a"}, "tags: This must be a list."),
        (QuestionContent, {"text": 7}, "text: This must be text."),
        (TemplateContent, {"fields": []}, "fields: This cannot be empty."),
        (
            TemplateContent,
            {"fields": [field(weight="x")]},
            "fields.0.weight: This must be a number.",
        ),
        (Score, SCORE | {"max": "1.5"}, "max: This must be a whole number."),
    ],
)
def test_error_names_no_python_type(model, values, expected):
    assert problems_by_path(get_error(model, values))[0] == expected


def test_error_in_a_list_names_the_item():
    error = get_error(Classes, SCORE | {"classes": [{"name": "calm"}, {"name": ""}]})
    assert problems_by_name(error)[0] == ("classes", "Item 2, name: This cannot be empty.")
