"""Reading and correcting what an agent remembers."""

from collections.abc import Callable

from subcon.backends.claude import ClaudeAgent
from subcon.core.delivery.channels import between_turns
from subcon.core.services.agents import active_channel
from subcon.core.workspace import Workspace
from subcon.errors import SubconError
from subcon.files import write_atomic
from subcon.redaction.redact import redact
from subcon.store.database import transaction
from subcon.values import Block


def read_memory(workspace: Workspace, root: str, label: str | None = None) -> list[Block]:
    blocks = active_channel(workspace, root)[1].agent.blocks(root)
    return [_labelled(blocks, label)] if label else blocks


def edit_memory(
    workspace: Workspace, root: str, label: str, editor: Callable[[str], str | None]
) -> bool:
    """Let the user rewrite a block. Returns whether they changed it."""
    state, channel = active_channel(workspace, root)
    before = _labelled(channel.agent.blocks(root), label)
    edited = editor(before.value)
    if edited is None or edited.strip() == before.value.strip():
        return False
    after = Block(label, redact(edited).strip())
    try:
        with between_turns(workspace, state, root):
            if _labelled(channel.agent.blocks(root), label) != before:
                raise SubconError(f"The agent changed {label} while you were editing it.")
            channel.agent.write_block(root, after)
    except SubconError as error:
        draft = workspace.home.state / "draft.txt"
        write_atomic(draft, after.value.encode())
        raise SubconError(f"{error} Your text is in {draft}.") from error
    channel.copy_memory()
    return True


def undo_memory(workspace: Workspace, root: str, label: str) -> Block:
    state, channel = active_channel(workspace, root)
    if not isinstance(channel.agent, ClaudeAgent):
        raise SubconError("Only the claude agent's blocks have a history. Use --edit.")
    _labelled(channel.agent.blocks(root), label)
    with between_turns(workspace, state, root), transaction(workspace.store):
        restored = channel.agent.undo(root, label)
    if restored is None:
        raise SubconError(f"{label} has no edit to take back.")
    return restored


def _labelled(blocks: list[Block], label: str) -> Block:
    for block in blocks:
        if block.label == label:
            return block
    raise SubconError(f"There is no block {label!r}, only {', '.join(b.label for b in blocks)}.")
