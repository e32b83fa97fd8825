import json

from hypothesis import given
from hypothesis import strategies as st

from docsearch.server.rpc import answer_line
from docsearch.session import Session
from docsearch.settings import Settings
from tests.helpers import run, write

COUNT = "project/countLines"


def test_every_request_is_answered(folder, state):
    write(folder, {"a.txt": "1\r\n2\n3", "b/c": b"\xff\0", ".env": "", "b/limit": bytes((32 << 20) + 1)})
    exchanges = [
        ("fs/listDirectory", None, [{"name": "a.txt", "type": "file"}, {"name": "b", "type": "directory"}]),
        ("fs/readFile", {"path": "b/c"}, {"content": "/wA=", "encoding": "base64"}),
        (
            "project/executeTool",
            {"name": COUNT, "parameters": {"path": "a.txt"}},
            {"result": {"lineCount": 3}, "stdout": "a.txt has 3 lines.", "stderr": None},
        ),
        ("fs/readFile", {"path": "../x"}, -32003),
        ("fs/readFile", {"path": ".env"}, -32003),
        ("fs/readFile", {"path": "none"}, -32002),
        ("fs/listDirectory", {"path": "none"}, -32002),
        ("fs/readFile", {"path": 3}, -32602),
        ("fs/readFile", {"path": "b/limit"}, -32602),
        ("project/executeTool", {"name": "other"}, -32601),
        ("other", None, -32601),
    ]
    lines = [json.dumps({"jsonrpc": "2.0", "id": n, "method": m, "params": p}) for n, (m, p, _) in enumerate(exchanges)]
    lines += [
        "{oops",
        "x" * (3 << 20),
        '{"method": "fs/listDirectory"}',
        '{"id": "last", "method": "project/listTools"}',
    ]
    *answers, bad, long, tools = map(
        json.loads, run("rpc", folder, input="\r\n".join(lines).encode()).stdout.splitlines()
    )
    assert [answer.get("result") or answer["error"]["code"] for answer in answers] == [row[2] for row in exchanges]
    assert (bad["error"]["code"], long["error"]["code"]) == (-32700, -32600)
    assert tools["result"][0]["name"] == COUNT and tools["result"][0]["parameters"][0]["required"] is True
    assert not state.exists()


def test_any_line_gets_a_proper_answer(folder):
    write(folder, {"a": "x"})
    session = Session([str(folder)], Settings.load({}), "none")
    text = st.sampled_from(
        [COUNT, "fs/readFile", "fs/listDirectory", "project/executeTool", "a", ".", "/", "\0", "\ud800", "%00"]
    )
    keys = st.sampled_from(["path", "name", "parameters"])
    value = st.recursive(
        text | st.text("a/.%\\0") | st.none() | st.floats(),
        lambda inner: st.lists(inner) | st.dictionaries(keys, inner),
    )

    @given(
        st.binary()
        | st.fixed_dictionaries({"id": value, "method": text, "params": value}).map(
            lambda request: json.dumps(request).encode()
        )
    )
    def check(line):
        answer = answer_line(session, line)
        assert ("result" in answer) != ("error" in answer)
        json.dumps(answer, allow_nan=False)

    check()
