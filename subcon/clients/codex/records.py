"""The parts of a rollout's records that subcon reads, in the current and the legacy format."""

from msgspec import Raw, Struct


class Part(Struct, gc=False):
    type: str = ""
    text: str | None = None


class Change(Struct, gc=False):
    move_path: str | None = None


class Failure(Struct, gc=False):
    message: str = ""


class McpResult(Struct, gc=False):
    content: list[Part] = []


class Item(Struct, gc=False):
    """Something that has been completed. Only the current format has these."""

    type: str = ""
    id: str = ""
    status: str = ""
    text: str = ""
    content: list[Part] = []
    summary_text: list[str] = []
    command: list[str] | str = ""
    source: str = ""
    aggregated_output: str | None = None
    exit_code: int | None = None
    changes: dict[str, Change] = {}
    stdout: str | None = None
    stderr: str | None = None
    server: str = ""
    tool: str = ""
    arguments: Raw = Raw(b"{}")
    result: McpResult | str | None = None
    error: Failure | str | None = None


class Git(Struct, gc=False):
    branch: str | None = None


class Question(Struct, gc=False):
    question: str = ""
    answer: str = ""


class Payload(Struct, gc=False):
    type: str = ""
    turn_id: str | None = None
    # Of a session.
    id: str | None = None
    cwd: str | None = None
    git: Git | None = None
    originator: str = ""
    source: Raw = Raw(b"")
    thread_source: str | None = None
    forked_from_id: str | None = None
    # Of an event.
    item: Item | None = None
    message: str | None = None
    text: str | None = None
    error: Failure | str | None = None
    num_turns: int = 0
    questions: list[Question] = []
    # Of what the model was sent, or has answered.
    role: str = ""
    content: list[Part] | None = None
    name: str = ""
    namespace: str | None = None
    call_id: str | None = None
    arguments: str | dict[str, object] = ""
    input: str = ""
    output: str | list[Part] = ""


class Record(Struct, gc=False):
    type: str = ""
    timestamp: str | None = None
    ordinal: int | None = None  # the legacy format has none
    payload: Payload | None = None


def flatten(content: str | list[Part] | None) -> str:
    if isinstance(content, list):
        texts = ("[image]" if "image" in part.type.lower() else part.text for part in content)
        return "\n".join(filter(None, texts))
    return content or ""


def failure_of(error: Failure | str | None) -> str:
    return error.message if isinstance(error, Failure) else error or ""
