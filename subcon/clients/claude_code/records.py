"""The parts of a transcript's records that subcon reads."""

from msgspec import Raw, Struct

# Fields that are not named here are skipped without being built, which is most of a transcript.


class Part(Struct, gc=False):
    """A content block."""

    type: str = ""
    text: str | None = None
    thinking: str | None = None
    id: str | None = None
    name: str | None = None
    input: Raw = Raw(b"{}")
    tool_use_id: str | None = None
    content: "Content" = None
    is_error: bool | None = None


Content = str | list[Part | str] | Part | None


class Body(Struct, gc=False):
    content: Content = None
    model: str | None = None


class Origin(Struct, gc=False):
    kind: str = "human"


class Fork(Struct, gc=False, rename="camel"):
    message_uuid: str | None = None


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: Content = None
    origin: Origin | None = None
    is_meta: bool | None = None
    # Of a hook's record. Other attachments use these names for anything.
    hook_event: Raw = Raw(b"")
    command: Raw = Raw(b"")
    content: Raw = Raw(b"")
    stdout: Raw = Raw(b"")
    stderr: Raw = Raw(b"")


class Record(Struct, gc=False, rename="camel"):
    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    forked_from: Fork | None = None
    session_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    entrypoint: str | None = None
    timestamp: str | None = None
    message: Body | str | None = None
    tool_use_result: Raw = Raw(b"null")
    attachment: Attachment | None = None
    origin: Origin | None = None
    prompt_source: str | None = None
    scheduled_task_id: str | None = None
    operation: str | None = None
    content: Content = None
    summary: str | None = None
    leaf_uuid: str | None = None
    custom_title: str | None = None
    ai_title: str | None = None
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None


_PLACEHOLDERS = {"image": "[image]", "document": "[document]"}


def parts_of(content: Content | Body) -> list[Part]:
    content = content.content if isinstance(content, Body) else content
    items = content if isinstance(content, list) else [content or ""]
    return [Part("text", item) if isinstance(item, str) else item for item in items]


def text_of(part: Part) -> str:
    return part.text or _PLACEHOLDERS.get(part.type, "")


def flatten(content: Content | Body) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, map(text_of, parts_of(content))))
