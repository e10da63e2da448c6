"""`full` mode: an agent's blocks, whole the first time and as diffs after that."""

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from subcon.core.whisper.elements import block_elements, pieces, wrapped


def memory_elements(
    agent_name: str, shown: Mapping[str, str], current: Mapping[str, str]
) -> Iterator[str]:
    if shown:
        yield from wrapped("letta_memory_update", _changes(shown, current))
        return
    introduction = (
        f"{agent_name} reads along with this project's sessions and keeps the notes that follow."
        ' The user can put a question to it with `subcon agents ask "…"`.'
    )
    yield from pieces("letta_context", "", introduction)
    whole = (element for block in current.items() for element in block_elements(*block))
    yield from wrapped("letta_memory_blocks", whole)


def _changes(shown: Mapping[str, str], current: Mapping[str, str]) -> Iterator[str]:
    for label in sorted({*shown, *current}):
        old, new = shown.get(label), current.get(label)
        if old != new:
            status = "new" if old is None else "removed" if new is None else "modified"
            yield from block_elements(label, _diff(old or "", new or ""), f' status="{status}"')


def _diff(old: str, new: str) -> str:
    before, after = old.splitlines(), new.splitlines()
    lines = []
    for change, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes():
        if change != "equal":
            lines += [f"- {line}" for line in before[i:j]] + [f"+ {line}" for line in after[k:m]]
    return "\n".join(lines)
