import json

import anyio
import pytest
from mcp import MCPError
from mcp_types import ResourceTemplateReference

from tests.helpers import serve, until, write


def test_resources_and_prompts(folder):
    files = {f"many/{number}.txt": "" for number in range(150)} | {
        "报告 1%.txt": "盘点",
        "a.bin": bytes(9),
        "big": "x" * 24_001,
    }
    write(folder, files | {".env": "secret"})
    with serve(folder, env={"DOCSEARCH_TOKEN": "hunter2"}) as call:
        call("reindex")
        first = call.ask("list_resources")
        found = first.resources + call.ask("list_resources", cursor=first.next_cursor).resources
        uris = {resource.name: resource.uri for resource in found}
        assert uris.keys() == {"settings", *files}
        assert call.ask("list_resource_templates").resource_templates[0].uri_template == "docs:///{+path}"
        assert call.ask("read_resource", uris["报告 1%.txt"]).contents[0].text == "盘点"
        assert call.ask("read_resource", uris["a.bin"]).contents[0].blob == "A" * 12
        settings = call.ask("read_resource", "config://app/settings").contents[0].text
        assert json.loads(settings)["folders"] == [str(folder)] and "hunter2" not in settings
        for path, cause in [
            (".env", "secrets"),
            ("..%2Fx", "outside"),
            ("none", "No such"),
            ("big", "read_file_content"),
        ]:
            with pytest.raises(MCPError, match=cause):
                call.ask("read_resource", f"docs:///{path}")
        template = ResourceTemplateReference(type="ref/resource", uri="docs:///{+path}")
        values = call.ask("complete", template, {"name": "path", "value": "many/14"}).completion.values
        assert values == sorted(name for name in files if name.startswith("many/14"))
        assert "path:line" in call.ask("get_prompt", "research", {"question": "Why?"}).messages[0].content.text
        with pytest.raises(MCPError, match="question"):
            call.ask("get_prompt", "research", {})


@pytest.mark.filterwarnings("ignore:resources/subscribe")
def test_updates_reach_an_older_client(folder):
    write(folder, {"a.txt": "one"})
    messages = []

    async def keep(message):
        messages.append(message)

    with serve(folder, mode="legacy", message_handler=keep) as call:
        call.ask("subscribe_resource", "docs:///a.txt")
        write(folder, {"a.txt": "second"})
        assert until(lambda: messages)[0].params.uri == "docs:///a.txt"


def test_updates_reach_a_newer_client(folder):
    write(folder, {"a.txt": "one"})
    with serve(folder, mode="2026-07-28") as call:

        async def first_event():
            with anyio.fail_after(30):
                async with call.client.listen(resource_subscriptions=["docs:///a.txt"]) as events:
                    write(folder, {"a.txt": "second"})
                    return await anext(aiter(events))

        assert call.portal.call(first_event).uri == "docs:///a.txt"
