"""How each coding agent is told about an MCP server."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Client:
    file: str  # From the project's root.
    servers: str  # The key that holds them.
    next_step: str
    local: Mapping[str, object] = field(default_factory=dict)  # Beside the command.
    remote: Mapping[str, object] = field(default_factory=dict)  # Beside the URL.
    url_key: str = "url"
    token_key: tuple[str, ...] = ("headers", "Authorization")
    token: str = "Bearer ${NAME}"  # How it refers to the environment variable NAME.
    folder: str | None = None  # Its name for the project, if it may start servers elsewhere.
    own_instructions: str | None = None  # The file that it reads in place of AGENTS.md.
    instructions_key: tuple[str, ...] = ()  # The setting that lists such files, if it has one.


CLIENTS = {
    "claude": Client(
        ".mcp.json",
        "mcpServers",
        "Start Claude Code here, and approve the server when it asks.",
        local={"type": "stdio"},
        remote={"type": "http"},
        own_instructions="CLAUDE.md",
    ),
    "codex": Client(
        ".codex/config.toml",
        "mcp_servers",
        "Start Codex here. It reads this file only in a project that you trust.",
        local={"env_vars": ["LOREHOUSE_HOME"]},  # It passes on only the variables that are named.
        token_key=("bearer_token_env_var",),
        token="NAME",
    ),
    "cursor": Client(
        ".cursor/mcp.json",
        "mcpServers",
        "Restart Cursor, and switch the server on in its settings.",
        local={"type": "stdio"},
        token="Bearer ${env:NAME}",
        folder="${workspaceFolder}",
    ),
    "vscode": Client(
        ".vscode/mcp.json",
        "servers",
        "Open this folder in VS Code, and trust the server when it asks.",
        local={"type": "stdio"},
        remote={"type": "http"},
        token="Bearer ${env:NAME}",
        folder="${workspaceFolder}",
    ),
    "gemini": Client(
        ".gemini/settings.json",
        "mcpServers",
        "Start Gemini CLI here, and check the server with /mcp.",
        url_key="httpUrl",
        own_instructions="GEMINI.md",
        instructions_key=("context", "fileName"),
    ),
}
