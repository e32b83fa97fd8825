"""The MCP server and the JSON-RPC file protocol: tools, resources, prompts, transports and reply text."""
