"""What a tool is: its description for the model, a flat schema, and a function from arguments to text."""

import difflib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from docsearch.errors import BadInputError
from docsearch.session import Session
from docsearch.text.shorten import abridge

_TYPE_NAMES = {str: "string", int: "integer", bool: "boolean"}


@dataclass(frozen=True)
class Argument:
    kind: type[str | int | bool]
    description: str
    default: object = None
    required: bool = False
    choices: tuple[str, ...] = ()
    takes_json: bool = False
    """Some hosts parse a string that holds JSON before they send it."""

    def schema(self) -> dict[str, object]:
        schema: dict[str, object] = {"type": _TYPE_NAMES[self.kind], "description": self.description}
        if self.default not in (None, False):
            schema["default"] = self.default
        return schema | ({"enum": list(self.choices)} if self.choices else {})

    def accept(self, name: str, value: object) -> object:
        """Models often quote a number, or leave the quotes off one."""
        if type(value) is self.kind or self.takes_json:
            return value
        text = str(value).strip().lower()
        if self.kind is int and re.fullmatch(r"-?\d{1,18}(\.0)?", text):
            return int(text.removesuffix(".0"))
        if self.kind is bool and text in ("true", "false"):
            return text == "true"
        if self.kind is str and type(value) is int:
            return text
        raise BadInputError(f"{name} must be of type {_TYPE_NAMES[self.kind]}, not {abridge(repr(value), 60)}.")


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    arguments: dict[str, Argument]
    function: Callable[..., str]
    is_read_only: bool = True

    def schema(self) -> dict[str, Any]:
        properties = {name: argument.schema() for name, argument in self.arguments.items()}
        required = [name for name, argument in self.arguments.items() if argument.required]
        schema = {"type": "object", "properties": properties, "additionalProperties": False}
        return schema | ({"required": required} if required else {})

    def run(self, session: Session, given: Mapping[str, object]) -> str:
        for name in given.keys() - self.arguments.keys():
            guess = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, self.arguments, 1))
            raise BadInputError(
                f"Unknown argument {abridge(name, 60)}.{guess} {self.name} takes {', '.join(self.arguments)}."
            )
        accepted = {
            name: self.arguments[name].accept(name, value) for name, value in given.items() if value is not None
        }
        for name, argument in self.arguments.items():
            if argument.required and name not in accepted:
                raise BadInputError(f"{self.name} needs {name}: {argument.description}")
        return self.function(session, **accepted)
