"""What can be told without parsing anything or loading a client. This module imports nothing."""

CLAUDE_CODE, CODEX = "claude-code", "codex"  # as in the store, and after --client
TITLES = {CLAUDE_CODE: "Claude Code", CODEX: "Codex"}
SPEAKERS = {CLAUDE_CODE: "Claude", CODEX: "Codex"}  # what a quotation calls its model


def is_payload(data: bytes) -> bool:
    return b'"session_id"' in data


def is_tool_call(payload: bytes) -> bool:
    # Inside a JSON string the quotes would be escaped, so no prompt can look like this.
    return b'"tool_name":' in payload


def sender_of(payload: bytes) -> str:
    """For a hook that names no client: Claude Code's, unless Codex's /import has copied it."""
    value = payload.partition(b'"transcript_path":')[2][:5000].lstrip()
    file = value[1:].partition(b'"')[0].replace(b"\\", b"/").rpartition(b"/")[2]
    is_ephemeral = value.startswith(b"null") and (b'"model":' in payload or b'"reason":' in payload)
    return CODEX if is_ephemeral or file.startswith(b"rollout-") else CLAUDE_CODE


def writer_of(name: str, start: bytes) -> str:
    """The client whose transcript has this file name and begins like this."""
    return CODEX if name.startswith("rollout-") or b'"session_meta"' in start[:200] else CLAUDE_CODE
