"""What a launch will send to its answering models, for display before any call is made."""

from studio.scoring.prompt import ChatMessage, prepend_system_prompts
from studio.text import counted, listed, quoted
from verification.actions.launch import Launch
from verification.actions.launch_checks import check_launch
from verification.actions.selection import filter_by_part, select
from verification.judging.answering import AnswerSettings, answer_request
from verification.models import RunModel


def _get_called_models(launch: Launch) -> list[RunModel]:
    answering = (m for m in launch.run_models() if m.role == RunModel.Role.ANSWERING)
    return [model for model in answering if model.connection]


def build_first_prompt(launch: Launch) -> list[ChatMessage]:
    """Return the first question's messages for the first model that is called, if any is."""
    if not (models := _get_called_models(launch)):
        return []
    questions = check_launch(launch)[0]
    first_id, model = questions.values_list("id", flat=True)[0], models[0]
    [(key, content)] = questions.filter(id=first_id).contents("key")
    if model.has_own_prompts:
        text = answer_request(content, AnswerSettings(), key).as_text()
        return [{"role": "user", "content": text}]
    request = answer_request(content, launch.settings, key).told(
        model.settings.get("system_prompt")
    )
    return prepend_system_prompts([request.preamble.system], request.messages)


def describe_passage_exposure(launch: Launch) -> list[str]:
    """Return a warning if an application or a function is sent source passages."""
    names = [quoted(model.label) for model in _get_called_models(launch) if model.has_own_prompts]
    if not names:
        return []
    questions = select(launch.edition, launch.selection, has_judge=True)[0]
    if not (question_count := filter_by_part(questions, "passages").count()):
        return []
    return [
        f"{listed(names)} will be sent the source passages of "
        f"{counted(question_count, 'question')}, so its own retrieval is not tested."
    ]
