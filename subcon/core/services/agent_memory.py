"""Reading and correcting what an agent remembers."""

from collections.abc import Callable

from subcon.core.delivery.upkeep import between_turns, copy_memory
from subcon.core.projects import Project
from subcon.core.services.agents import active_backend
from subcon.core.workspace import Workspace
from subcon.errors import SubconError
from subcon.files import write_atomic
from subcon.redaction.redact import redact
from subcon.store.blocks import Block
from subcon.store.database import transaction


def read_memory(workspace: Workspace, project: Project, label: str | None = None) -> list[Block]:
    blocks = active_backend(workspace, project)[1].blocks(project.root)
    return [_labelled(blocks, label)] if label else blocks


def edit_memory(
    workspace: Workspace, project: Project, label: str, editor: Callable[[str], str | None]
) -> bool:
    """Let the user rewrite a block. Returns whether they changed it."""
    state, backend = active_backend(workspace, project)
    before = _labelled(backend.blocks(project.root), label)
    draft = workspace.home.state / "draft.txt"
    try:
        edited = editor(before.value)
    except UnicodeDecodeError as error:
        write_atomic(draft, error.object)
        raise SubconError(f"Your editor did not save UTF-8. Your text is in {draft}.") from None
    if edited is None or edited.strip() == before.value.strip():
        return False
    after = Block(label, redact(edited).strip())
    try:
        with between_turns(workspace, state, project.root):
            if _labelled(backend.blocks(project.root), label) != before:
                raise SubconError(f"The agent changed {label} while you were editing it.")
            backend.write_block(project.root, after)
    except SubconError as error:
        write_atomic(draft, after.value.encode())
        raise SubconError(f"{error} Your text is in {draft}.") from error
    copy_memory(workspace, state, backend)
    return True


def undo_memory(workspace: Workspace, project: Project, label: str) -> Block:
    state, backend = active_backend(workspace, project)
    if not state.ref.can.keep_local_memory:
        raise SubconError("Only the claude agent's blocks have a history. Use --edit.")
    _labelled(backend.blocks(project.root), label)
    with between_turns(workspace, state, project.root), transaction(workspace.store):
        restored = backend.undo_block(project.root, label)
    if restored is None:
        raise SubconError(f"{label} has no edit to take back.")
    return restored


def _labelled(blocks: list[Block], label: str) -> Block:
    for block in blocks:
        if block.label == label:
            return block
    raise SubconError(f"There is no block {label!r}, only {', '.join(b.label for b in blocks)}.")
