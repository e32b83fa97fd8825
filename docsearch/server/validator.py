"""Run as a script: reads data and a schema, and writes what is wrong as one JSON string, empty if nothing is."""

import json
import sys
import threading
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import Any

_MOST_VIOLATIONS = 40
_MOST_CHARS = 170


def _short(text: str) -> str:
    """A message starts with the value, however long, and ends with what is wrong with it."""
    return text if len(text) <= _MOST_CHARS else f"{text[:60]}…{text[61 - _MOST_CHARS :]}"


def _multiple_of(validator: Any, step: float, value: Any, schema: object) -> Iterator[Exception]:
    """In decimals, as they were written. By the library's floats, 19.99 is no multiple of 0.01."""
    from jsonschema import ValidationError

    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value} is not a multiple of {step}")


def problems(data_text: str, schema_text: str) -> str:
    import jsonschema
    import referencing
    from referencing.exceptions import Unresolvable

    data, schema = json.loads(data_text), json.loads(schema_text)
    try:
        kind = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
        kind.check_schema(schema)
        kind = jsonschema.validators.extend(kind, {"multipleOf": _multiple_of})  # type: ignore[no-untyped-call]
        # An empty registry has no way to retrieve anything.
        validator = kind(schema, registry=referencing.Registry(), format_checker=kind.FORMAT_CHECKER)
        errors = list(islice(validator.iter_errors(data), _MOST_VIOLATIONS + 1))
    except jsonschema.SchemaError as error:
        return f"The schema is not valid at {_short(error.json_path)}: {_short(error.message)}"
    except Unresolvable as error:
        return f"The schema's $ref {_short(error.ref)} is not in it, and nothing is fetched. Put it under $defs."
    except RecursionError:
        return "The schema refers to itself without end."
    except Exception as error:
        return f"The schema cannot be used: {_short(str(error))}"
    if not errors:
        return ""
    count = f"More than {_MOST_VIOLATIONS}" if len(errors) > _MOST_VIOLATIONS else len(errors)
    rows = [_short(f"{error.json_path}: {_short(error.message)}") for error in errors[:_MOST_VIOLATIONS]]
    return "\n".join([f"Invalid. {count} violation{'s' * (len(errors) > 1)}:", *rows])


def _main() -> None:
    texts = json.load(sys.stdin)
    json.dump(problems(texts["data"], texts["schema"]), sys.stdout)


if __name__ == "__main__":
    if sys.platform != "win32":
        import signal

        signal.alarm(15)  # Should the server die first, nobody else would stop this.
    sys.set_int_max_str_digits(0)
    # Each of 200 levels of data takes several frames.
    sys.setrecursionlimit(6_000)
    threading.stack_size(128 << 20)
    threading.Thread(target=_main).start()
