"""The prompts, each with the toolset that it needs."""

from dataclasses import dataclass

import mcp_types as types

from docsearch.errors import BadInputError


@dataclass(frozen=True)
class Prompt:
    name: str
    toolset: str
    description: str
    argument: str
    argument_description: str
    lead: str

    def listed(self) -> types.Prompt:
        argument = types.PromptArgument(name=self.argument, description=self.argument_description, required=True)
        title = self.name.replace("_json", " JSON").capitalize().replace("json", "JSON")
        return types.Prompt(name=self.name, title=title, description=self.description, arguments=[argument])

    def filled(self, arguments: dict[str, str]) -> types.GetPromptResult:
        if arguments.keys() != {self.argument} or not arguments[self.argument].strip():
            raise BadInputError(f"The prompt {self.name} takes one argument, {self.argument}.")
        text = types.TextContent(type="text", text=f"{self.lead}\n\n{arguments[self.argument]}")
        return types.GetPromptResult(
            description=self.description, messages=[types.PromptMessage(role="user", content=text)]
        )


PROMPTS = [
    Prompt(
        "research",
        "search",
        "Answers a question from the served files, with citations.",
        "question",
        "What to find out.",
        "Answer the question below from the served files. Search with search_documents, or with search_by_keyword for "
        "an exact string; if little comes back, try the words that the answer would use. Read the sections that matter "
        "with read_file_content. Cite each claim as path:line, and say what the files leave open.",
    ),
    Prompt(
        "analyze_json",
        "json",
        "Describes the structure and the oddities of some JSON.",
        "data",
        "The JSON text.",
        "Analyze the JSON below. Describe its structure and types, then point out missing values, inconsistencies and "
        "anything else that a program reading it should expect. json_to_types and validate_json can help.",
    ),
]
