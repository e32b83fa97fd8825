import json

import pytest

from tests.helpers import serve, write


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    write(
        folder,
        {"a.txt": "一\r\n二".encode("utf-16"), "b/big.txt": "x" * 24_001, ".env": "", "data.json": '\ufeff{"a": 1}'},
    )
    with serve(folder, "--toolsets", "files, JSON", "--state-dir", tmp_path_factory.mktemp("state")) as connection:
        yield connection


def test_files(call):
    assert len(call.ask("list_tools").tools) == 6
    assert call("read_file", path="a.txt") == "一\n二"
    assert call("count_lines", path="a.txt") == "2"
    assert call("list_directory") == "[FILE] a.txt\n[DIR] b\n[FILE] data.json"
    assert "read_file_content" in call.refusal("read_file", path="b/big.txt")
    assert "outside" in call.refusal("list_directory", path="..")
    assert "secrets" in call.refusal("read_file", path=".env")


def test_format_json(call):
    text = '{"z":1.10,"a":[1e400,{ },[\n]],"名":"\\u00e9 ,{","z":' + "9" * 5000 + "}"
    assert call("format_json", input=text) == (
        '{\n  "z": 1.10,\n  "a": [\n    1e400,\n    {},\n    []\n  ],\n  "名": "\\u00e9 ,{",\n  "z": '
        + "9" * 5000
        + "\n}"
    )
    assert (
        call("format_json", relative_path="data.json", indent=0)
        == call("format_json", input={"a": 1}, indent=0)
        == '{"a":1}'
    )
    assert call("format_json", input="[" * 200 + "]" * 200).count("\n") == 398
    for text, cause in [("{", "line 1"), ("[NaN]", "NaN"), ("[" * 201 + "]" * 201, "200"), ("[" * 100_000, "200")]:
        assert cause in call.refusal("format_json", input=text)
    assert "either" in call.refusal("format_json")


def test_validate_json(call):
    schema = json.dumps({"required": ["id"], "properties": {"tags": {"items": {"type": "string"}}}})
    assert call("validate_json", data='{"id": 1}', schema=schema).startswith("Valid")
    assert call.refusal("validate_json", data='{"tags": ["a", 2]}', schema=schema) == (
        "Invalid. 2 violations:\n$: 'id' is a required property\n$.tags[1]: 2 is not of type 'string'"
    )
    assert call("validate_json", data="[" * 200 + "]" * 200, schema='{"items": {"$ref": "#"}}').startswith("Valid")
    assert call("validate_json", data="19.99", schema='{"multipleOf": 0.01}').startswith("Valid")
    assert "not a multiple" in call.refusal("validate_json", data="19.995", schema='{"multipleOf": 0.01}')
    for schema, cause in [
        ('{"type": 5}', "not valid"),
        ('{"$ref": "other.json"}', "nothing is fetched"),
        ('{"$ref": "#"}', "without end"),
    ]:
        assert cause in call.refusal("validate_json", relative_path="data.json", schema=schema)


def test_a_schema_that_takes_forever_is_stopped(monkeypatch):
    from docsearch import DocsearchError, limits
    from docsearch.server.json_tools import JSON_TOOLS

    monkeypatch.setattr(limits, "WORK_SECONDS", 1)
    with pytest.raises(DocsearchError, match="longer than the limit"):
        JSON_TOOLS[1].run(None, {"data": f'"{"a" * 60}!"', "schema": '{"pattern": "^(a+)+$"}'})


def test_json_to_types(call):
    value = {"users": [{"id": 1, "e-mail": None}, {"id": "x", "tags": []}], "mixed": [1, [True]]}
    assert call("json_to_types", input=json.dumps(value), typeName="Team") == (
        'export interface Team {\n  users: {\n    id: string | number;\n    "e-mail"?: null;\n    tags?: unknown[];\n  }[];\n'
        "  mixed: (number | boolean[])[];\n}\n"
    )
    assert call("json_to_types", input="3") == "export type GeneratedType = number;\n"
    assert "typeName" in call.refusal("json_to_types", input="3", typeName="a; alert()")


def test_the_prompt_comes_with_the_toolset(call):
    assert [prompt.name for prompt in call.ask("list_prompts").prompts] == ["analyze_json"]
    assert call.ask("get_prompt", "analyze_json", {"data": "[1]"}).messages[0].content.text.endswith("[1]")
