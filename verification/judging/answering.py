"""The request that asks a model a question. It holds no reference and no expected value."""

from functools import cached_property

from pydantic import Field

from studio.scoring.base import Spec
from studio.scoring.prompt import build_turns, get_system_prompts, with_options
from studio.scoring.question import Example, QuestionContent
from verification.judging import confidence
from verification.judging.examples import Pool, SignedExample, exclude_question, sign_examples
from verification.judging.requests import Preamble, Request


class AnswerSettings(Spec):
    """What a run tells its answering models besides the question."""

    system_prompt: str = ""
    # Each question's own examples come first, then these.
    own_examples: bool = False
    examples: tuple[Example, ...] = ()
    # Which of its own: for all questions, and by id for some.
    pool: Pool = Field(default_factory=Pool)
    pools: dict[str, Pool] = Field(default_factory=dict)
    # In the question's own message, as Karenina lays them out, instead of as earlier turns.
    inline_examples: bool = False
    # Asks for an explanation, an answer and a confidence, as JSON.
    confidence: bool = False

    @cached_property
    def preamble(self) -> Preamble:
        return self.preamble_with([])

    def examples_for(self, question: QuestionContent, key: str) -> list[Example]:
        """Return the examples to show, without any that lacks an answer or is `question` itself."""
        own = question.examples if self.own_examples else ()
        # Filtered after the draw, so that a draw without such an example stays the same.
        drawn = sign_examples(self.pools.get(key, self.pool).draw(own, key))
        signed = drawn + self._signed_examples
        return exclude_question(signed, question) if signed else []

    @cached_property
    def _signed_examples(self) -> list[SignedExample]:
        return sign_examples(self.examples)

    def preamble_with(self, own: list[str]) -> Preamble:
        asked = confidence.PROMPT.preamble if self.confidence else Preamble()
        system = "\n\n".join(filter(None, [self.system_prompt, *own, asked.system]))
        return Preamble(system, asked.schema)


def answer_request(question: QuestionContent, settings: AnswerSettings, key: str = "") -> Request:
    preamble = settings.preamble
    if own := get_system_prompts(question):
        preamble = settings.preamble_with(own)
    messages, text, examples = [], with_options(question), settings.examples_for(question, key)
    if examples and settings.inline_examples:
        shown = "".join(f"Question: {e.question}\nAnswer: {e.answer}\n\n" for e in examples)
        text, examples = f"{shown}Question: {text}\nAnswer:", []
    for example in examples:
        messages.append({"role": "user", "content": example.question})
        messages.append({"role": "assistant", "content": example.answer})
    if settings.confidence:
        text = f"{text}\n\n{confidence.PROMPT.form}"
    return Request(preamble, messages + build_turns(question, text))
