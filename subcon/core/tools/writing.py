"""The tools that change things: Write, Edit and Bash. Only `LETTA_SDK_TOOLS=full` offers them."""

import os
import shutil

from msgspec import Struct

from subcon.core.tools.checkout import Checkout, ToolError
from subcon.processes import run_bounded
from subcon.redaction.redact import OWN_KEYS
from subcon.redaction.spans import masks_in

COMMAND_SECONDS = 60
_COMMAND_BYTES = 2**20


class Write(Struct):
    """Create or replace a file in the project."""

    file_path: str
    content: str

    def run(self, checkout: Checkout) -> str:
        path = checkout.inside(self.file_path)
        if path.exists():
            checkout.file(self.file_path)
        _refuse_masks(self.content)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.content.encode())
        checkout.forget_listing()
        return f"Wrote {self.file_path}."


class Edit(Struct):
    """Replace a text that occurs exactly once in a file of the project."""

    file_path: str
    old_string: str
    new_string: str

    def run(self, checkout: Checkout) -> str:
        data, old = checkout.read(self.file_path), self.old_string.encode()
        if not old or data.count(old) != 1:
            raise ToolError("old_string must occur exactly once in the file.")
        _refuse_masks(self.new_string)
        checkout.file(self.file_path).write_bytes(data.replace(old, self.new_string.encode()))
        return f"Edited {self.file_path}."


class Bash(Struct):
    """Run a shell command in the project's folder, for a minute at most."""

    command: str

    def run(self, checkout: Checkout) -> str:
        finished = run_bounded(
            [shutil.which("bash") or "sh", "-c", self.command],
            folder=checkout.root,
            environment={
                name: value
                for name, value in os.environ.items()
                if name not in OWN_KEYS and not name.startswith("LETTA_")
            },
            seconds=COMMAND_SECONDS,
            max_bytes=_COMMAND_BYTES,
            with_stderr=True,
        )
        checkout.forget_listing()
        output = finished.output.decode(errors="replace")
        if finished.overflowed:
            output = output.rpartition("\n")[0]  # the cut may have left half a secret
        if finished.status is None:
            raise ToolError(f"Ended after {COMMAND_SECONDS} s.\n{output}")
        if finished.status:
            raise ToolError(f"Exit status {finished.status}.\n{output}")
        return output or "Done, with no output."


def _refuse_masks(text: str) -> None:
    # The agent reads files redacted, so writing one back whole would destroy what was hidden.
    if masks_in(text):
        raise ToolError("Refused: the text holds a redaction mask. Use Edit around it.")
