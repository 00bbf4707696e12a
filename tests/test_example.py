from studio.actions.example import create_example
from studio.scoring.score import score


def test_the_examples_own_reference_answers_pass_where_no_judge_is_needed(workspace):
    questions = create_example(workspace, None).live_questions().filter(template__needs_judge=False)
    contents = [(q.template.revision.content, q.revision.content) for q in questions]
    assert [score(template, q, q.reference, {}).outcome for template, q in contents] == [
        "passed"
    ] * 9
