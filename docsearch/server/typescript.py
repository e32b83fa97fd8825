"""The TypeScript type of a JSON value."""

import json
import re
from dataclasses import dataclass, field

from docsearch.errors import BadInputError

_IDENTIFIER = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
_RESERVED = frozenset(
    "any as await bigint boolean break case catch class const continue debugger default delete do else enum "
    "export extends false finally for function if implements import in infer instanceof interface keyof let "
    "never new null number object package private protected public readonly return static string super switch "
    "symbol this throw true try typeof undefined unique unknown var void while with yield".split()
)
# Every object has these, so a value without its own is checked against the inherited one.
_INHERITED = frozenset(
    {"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf"}
)
_PRIMITIVES = {str: "string", int: "number", float: "number", bool: "boolean", type(None): "null"}


@dataclass(slots=True)
class _Shape:
    """All the values that were seen in one place."""

    seen: int = 0
    primitives: set[str] = field(default_factory=set)
    items: "_Shape | None" = None
    objects: int = 0
    keys: dict[str, "_Shape"] = field(default_factory=dict)

    def add(self, value: object) -> None:
        self.seen += 1
        if isinstance(value, dict):
            self.objects += 1
            for key, inner in value.items():
                (self.keys.get(key) or self.keys.setdefault(key, _Shape())).add(inner)
        elif isinstance(value, list):
            self.items = self.items or _Shape()
            for inner in value:
                self.items.add(inner)
        else:
            self.primitives.add(_PRIMITIVES[type(value)])

    def options(self, indent: str) -> list[str]:
        options: list[str] = [name for name in ("string", "number", "boolean") if name in self.primitives]
        if self.objects:
            options.append(self._object(indent))
        if self.items:
            items = self.items.options(indent)
            options.append(f"({' | '.join(items)})[]" if len(items) > 1 else f"{items[0]}[]")
        return options + ["null"] * ("null" in self.primitives) or ["unknown"]

    def _object(self, indent: str) -> str:
        rows = []
        for key, shape in self.keys.items():
            is_optional = shape.seen < self.objects
            kind = "unknown" if is_optional and key in _INHERITED else " | ".join(shape.options(indent + "  "))
            name = key if _IDENTIFIER.fullmatch(key) else json.dumps(key, ensure_ascii=not key.isprintable())
            rows.append(f"{indent}  {name}{'?' * is_optional}: {kind};\n")
        return f"{{\n{''.join(rows)}{indent}}}" if rows else "{ [key: string]: unknown }"


def declaration(name: str, value: object) -> str:
    if not name.replace("$", "_").isidentifier() or name in _RESERVED:
        raise BadInputError(f"typeName {name[:60]!r} cannot name a TypeScript type. Use one such as UserList.")
    shape = _Shape()
    shape.add(value)
    kind = " | ".join(shape.options(""))
    return f"export interface {name} {kind}\n" if isinstance(value, dict) else f"export type {name} = {kind};\n"
