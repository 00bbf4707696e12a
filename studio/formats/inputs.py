"""Reads the parts of a row that a model is sent: text, earlier messages and source passages."""

import re
from typing import Any

from studio.formats import cells
from studio.formats.attachments import has_attachment
from studio.formats.columns import Path, Roles, cell_at
from studio.formats.limits import RowError
from studio.formats.records import Record
from studio.scoring.question import Message
from studio.text import quoted

CHAT_MESSAGES = re.compile(r"""\[\s*\{\s*["'](?:role|content)["']""")
_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
# Other keys of a passage object, such as MuSiQue's `is_supporting`, may reveal the answer.
_PASSAGE_KEYS = (
    *("title", "text", "content", "contexts", "sentences", "paragraph_text", "passage_text"),
    *("page_content", "passage", "body"),
)


class InputReader:
    """Reads one row. `parts` receives only what the row has cells for."""

    def __init__(self, roles: Roles, record: Record) -> None:
        self._roles, self._record = roles, record
        self.parts: dict[str, Any] = {}
        # The question column alone, from which a missing id is derived.
        self.question_text = ""
        # Columns that stay in the metadata too, because the prompt holds only a part of them.
        self.retained_paths: list[Path] = list(roles.attachments)

    def read_parts(self, needs_question: bool) -> dict[str, Any]:
        roles = self._roles
        if roles.attachments or roles.unsent_attachments:
            self._read_attachments()
        if roles.system and self._has_cell(roles.system):
            prompts = self._read_texts([roles.system])
            self.parts["earlier_messages"] = [Message(role="system", content=p) for p in prompts]
        if roles.earlier and self._has_cell(roles.earlier):
            self._extend_part("earlier_messages", self._read_messages(roles.earlier))
        if needs_question or (roles.question and self._has_cell(roles.question)):
            self._read_question()
        for path in filter(self._has_cell, roles.source):
            self._extend_part("passages", self._read_passages(path))
        return self.parts

    def _has_cell(self, path: Path) -> bool:
        return path[0] in self._record

    def _extend_part(self, part: str, items: list[Any]) -> None:
        self.parts[part] = self.parts.get(part, []) + items

    def _read_attachments(self) -> None:
        if (path := self._roles.unsent_attachments) and self._has_cell(path):
            names = cells.unpacked(cell_at(self._record, path))
            self._extend_part("unsent_attachments", cells.as_texts(names, "attachment name"))
        for path in filter(self._has_cell, self._roles.attachments):
            is_filled = has_attachment(cell_at(self._record, path))
            self._extend_part("unsent_attachments", [".".join(path)] * is_filled)

    def _read_question(self) -> None:
        roles = self._roles
        cell = cell_at(self._record, roles.question) if roles.question else None
        if not roles.template and isinstance(cell, str) and CHAT_MESSAGES.match(cell):
            cell = cells.unpacked(cell)
        if cell and isinstance(cell, list) and roles.question:
            *earlier, last = self._read_messages(roles.question)
            # OpenAI Evals often gives the whole task as a lone system message.
            if last.role != "user" and (earlier or last.role != "system"):
                raise RowError("The last chat message must be the user's.")
            self._extend_part("earlier_messages", earlier)
            cell = last.content
        text = self.question_text = cells.as_text(cell, "question")
        # In Alpaca's layout, an instruction that needs no input leaves `input` empty.
        may_be_empty = roles.question and roles.question[-1].lower() == "input"
        if (roles.instruction or roles.input) and (text.strip() or may_be_empty):
            text = self._join_text_parts(text)
        if not text.strip():
            raise RowError("The question is empty.")
        if roles.prefix or roles.suffix:
            prefix, suffix = (
                cells.as_text(path and cell_at(self._record, path), "prefix or suffix")
                for path in (roles.prefix, roles.suffix)
            )
            text = prefix + text + suffix
        self.parts["text"] = text

    def _join_text_parts(self, question: str) -> str:
        instructions = self._read_texts(self._roles.instruction)
        inputs = [
            f"{path[-1].replace('_', ' ').capitalize()}: {text}"
            for path in self._roles.input
            for text in self._read_texts([path])
            if text.strip() != question.strip()
        ]
        before = [text for text in instructions if not question.startswith(text)]
        return "\n\n".join(text for text in (*before, question, *inputs) if text.strip())

    def _read_texts(self, paths: list[Path]) -> list[str]:
        texts = (cells.as_text_or_json(cell_at(self._record, path)) for path in paths)
        return [text for text in texts if text.strip()]

    def _read_messages(self, path: Path) -> list[Message]:
        messages = cells.unpacked(cell := cell_at(self._record, path)) or []
        if not isinstance(messages, list):
            raise RowError(f"{quoted(cell)} is not a list of chat messages.")
        return [self._read_message(message, path) for message in messages]

    def _read_message(self, message: object, path: Path) -> Message:
        role = isinstance(message, dict) and _ROLES.get(str(message.get("role")).lower())
        if not role or not isinstance(message, dict):
            raise RowError(f"{quoted(message)} is not a system, user or assistant message.")
        content = message.get("content")
        if isinstance(content, list):
            texts = [part.get("text") if isinstance(part, dict) else part for part in content]
            if None in texts and path not in self.retained_paths:
                self._extend_part("unsent_attachments", [".".join(path)])
                self.retained_paths.append(path)
            content = "\n".join(cells.as_texts(texts, "message"))
            content = content or "[attachment]" * (None in texts)
        return Message.model_validate({"role": role, "content": cells.as_text(content, "message")})

    def _read_passages(self, path: Path) -> list[str]:
        cell = cell_at(self._record, path)
        value = cells.unpacked_texts(cell)
        if self._roles.template:
            return value if cells.is_text_list(value) else cells.as_texts(value, "source")
        if cells.is_text_list(value):
            return cells.as_texts(value, "source")
        # Other JSON, such as a table, is sent whole.
        structure = cells.unpacked(cell)
        if isinstance(cell, str) and isinstance(structure, dict):
            structure = structure if structure.keys() & {"sentences", "contexts"} else cell
        if isinstance(structure, list | dict) and (passages := _extract_passages(structure)):
            self.retained_paths.append(path)
            return passages
        return [] if cell in ([], {}) else self._read_texts([path])


def _has_passage_objects(value: list[Any] | dict[str, Any]) -> bool:
    objects = value if isinstance(value, list) else [value]
    return all(isinstance(item, dict) and item.keys() & _PASSAGE_KEYS[1:] for item in objects)


def _extract_passages(value: list[Any] | dict[str, Any]) -> list[str]:
    """Return the text of passage objects, or of HotpotQA's titles with their sentences."""
    if isinstance(value, dict):
        fields = [value[key] for key in _PASSAGE_KEYS if value.get(key)]
        if not _has_passage_objects(value):
            return []
        are_parallel = all(isinstance(f, list) and len(f) == len(fields[0]) for f in fields)
        items = [list(row) for row in zip(*fields, strict=True)] if are_parallel else [fields]
    elif _has_passage_objects(value):
        items = [[item[key] for key in _PASSAGE_KEYS if item.get(key)] for item in value]
    elif all(isinstance(item, list) and item and cells.is_text_list(item[-1]) for item in value):
        items = value
    else:
        return []
    return list(filter(str.strip, ("\n".join(map(_join_sentences, item)) for item in items)))


def _join_sentences(value: object) -> str:
    if cells.is_text_list(value):
        return " ".join(sentence.strip() for sentence in value)
    return cells.as_text_or_json(value)
