"""The messages that a question contributes to a request. Runs and import previews share them."""

from collections.abc import Iterable

from studio.scoring.question import QuestionContent
from studio.text import digest

ChatMessage = dict[str, str]


def delimited(tag: str, text: str) -> str:
    """The text unchanged, in a tag that it cannot close."""
    if f"</{tag}" in text.lower():
        tag = f"{tag}-{digest(text)[:12]}"
    return f"<{tag}>\n{text}\n</{tag}>"


def with_options(question: QuestionContent) -> str:
    if not question.options:
        return question.text
    options = [f"{letter}. {text}" for letter, text in question.lettered_options().items()]
    return "\n".join([question.text, "", *options])


def get_system_prompts(question: QuestionContent) -> list[str]:
    return [message.content for message in question.earlier_messages if message.role == "system"]


def build_turns(question: QuestionContent, text: str | None = None) -> list[ChatMessage]:
    """Return the user and assistant turns. `text` replaces the question text and its options."""
    earlier = [message for message in question.earlier_messages if message.role != "system"]
    sources = [delimited("source", passage) for passage in question.passages]
    content = "\n\n".join([*sources, with_options(question) if text is None else text])
    turns = [{"role": message.role, "content": message.content} for message in earlier]
    return [*turns, {"role": "user", "content": content}]


def prepend_system_prompts(prompts: Iterable[str], turns: list[ChatMessage]) -> list[ChatMessage]:
    system = "\n\n".join(filter(None, prompts))
    return [{"role": "system", "content": system}, *turns] if system else turns


def build_prompt(question: QuestionContent) -> list[ChatMessage]:
    """Return the messages of a run that has no system prompt and no examples."""
    return prepend_system_prompts(get_system_prompts(question), build_turns(question))
