"""What `recall` has found, as plain text for a model."""

import time
from collections.abc import Iterator

from subcon.clients.glance import TITLES
from subcon.core.recall.quoting import lines_of
from subcon.core.recall.references import reference
from subcon.core.services.recall import Conversation, Extract, Findings
from subcon.markup import one_line
from subcon.transcript.own_output import RECALL_FRAME

_NOTHING = "Nothing found in this project's earlier sessions. Try other or fewer words."


def findings_text(findings: Findings, read_at: str) -> str:
    """`read_at` is how the caller asks for a reference, with `{}` in its place."""
    if not (findings.pins or findings.extracts):
        return "\n".join([_NOTHING, *findings.problems])
    lines = [
        RECALL_FRAME,
        *findings.problems,
        *(f"Pinned by the user, and so it holds: {pin}" for pin in findings.pins),
    ]
    for extract in findings.extracts:
        lines += ["", _heading(extract), *_referenced(extract)]
    if findings.extracts:
        lines += ["", f"To read the conversation around one: {read_at.replace('{}', 'REF')}"]
    return "\n".join(lines)


def conversation_text(conversation: Conversation, read_at: str) -> str:
    extract, earlier, later, activity = conversation
    lines = [RECALL_FRAME, "", _heading(extract)]
    lines += (
        [f"Tool activity at this place: {one_line(activity, len(activity))}"] if activity else []
    )
    lines += [*lines_of(extract.passages, extract.session.client), ""]
    lines += [f"Earlier: {read_at.replace('{}', earlier)}"] if earlier else []
    lines.append(f"Read on: {read_at.replace('{}', later)}" if later else "The session ends here.")
    return "\n".join(lines)


def _heading(extract: Extract) -> str:
    session = extract.session
    when = next((passage.time for passage in extract.passages), 0) or session.updated
    date = time.strftime("%Y-%m-%d", time.localtime(when))
    details = filter(None, (date, TITLES[session.client], session.branch))
    return f"# {one_line(session.title, 100)} ({', '.join(details)})"


def _referenced(extract: Extract) -> Iterator[str]:
    for passage in extract.passages:
        (line,) = lines_of([passage], extract.session.client)
        yield f"[{reference(extract.short_id, passage.message, passage.offset)}] {line}"
