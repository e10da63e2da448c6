"""The memory tool that subcon serves to an agent whose server gives it none."""

import logging
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from subcon.backends.base import ToolResult, Tools, ToolSpec
from subcon.backends.letta.server import Server, StoredBlock
from subcon.backends.tool_specs import parse_call, spec_of
from subcon.errors import SubconError
from subcon.markup import clean
from subcon.redaction.redact import redact

log = logging.getLogger(__name__)


class EditMemory(Struct):
    """Change one of your memory blocks: add lines at its end, or replace or delete a text in it."""

    label: str
    new_text: Annotated[str, Meta(description="Empty to delete old_text.")]
    old_text: Annotated[
        str, Meta(description="Must occur exactly once in the block. Leave it out to add.")
    ] = ""

    def applied_to(self, block: StoredBlock) -> str:
        if block.read_only:
            raise SubconError(f"{block.label} is read-only.")
        new_text = redact(self.new_text)
        if not self.old_text:
            value = f"{block.value.rstrip()}\n{new_text}".strip()
        elif block.value.count(self.old_text) == 1:
            value = block.value.replace(self.old_text, new_text).strip()
        else:
            raise SubconError(f"old_text must occur exactly once. The block is:\n{block.value}")
        if len(value) > max(block.limit, len(block.value)):
            raise SubconError(
                f"Nothing was saved: {block.label} holds {block.limit} characters, and this makes"
                f" {len(value)}. Shorten or delete what matters least, then try again."
            )
        return value


class WithMemoryTool(NamedTuple):
    """A turn's tools, and `EditMemory`."""

    others: Tools
    server: Server
    agent: str

    @property
    def specs(self) -> list[ToolSpec]:
        return [spec_of(EditMemory), *self.others.specs]

    def call(self, name: str, arguments: str) -> ToolResult:
        if name != EditMemory.__name__:
            return self.others.call(name, arguments)
        try:
            result = ToolResult(self._edit(parse_call(EditMemory, arguments)), ok=True)
        except (SubconError, msgspec.DecodeError) as error:
            result = ToolResult(clean(str(error)), ok=False)
        log.info("The agent edited its memory%s.", "" if result.ok else ", without success")
        return result

    def _edit(self, edit: EditMemory) -> str:
        blocks = self.server.blocks(self.agent)
        block = labelled(blocks, edit.label)
        self.server.write_block(self.agent, block, value := edit.applied_to(block))
        return f"Saved. {block.label} has {len(value)} of {block.limit} characters."


def labelled(blocks: list[StoredBlock], label: str) -> StoredBlock:
    for block in blocks:
        if label in (block.label, block.full_label):
            return block
    raise SubconError(f"There is no block {label!r}, only {', '.join(b.label for b in blocks)}.")
