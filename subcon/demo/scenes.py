"""What `demo` shows. All that subcon says in it comes from the real hooks and the real store."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from subcon.core.services.inspect import Selection, inspect
from subcon.core.whereabouts import find_project
from subcon.demo import sample_sessions as samples
from subcon.demo.fake_client import FakeClient


class Scene(NamedTuple):
    heading: str
    text: str


def scenes(folder: Path) -> Iterator[Scene]:
    client = FakeClient(folder)
    for session in samples.SESSIONS:
        client.play(*session)
    briefing = client.hook(samples.TODAY, "SessionStart", source="startup")
    recalled, unrelated = (
        client.hook(samples.TODAY, "UserPromptSubmit", prompt=prompt)
        for prompt in (samples.RELATED_PROMPT, samples.UNRELATED_PROMPT)
    )
    yield Scene("Nine days ago, you corrected Claude:", f"> {samples.CORRECTION}")
    yield Scene(
        "Today, in a new session, Claude knows nothing of that. You ask:",
        f"> {samples.RELATED_PROMPT}\n{recalled.notice}",
    )
    yield Scene("Before it answers, Claude is told:", recalled.context)
    yield Scene(
        "Most prompts need no memory, and get none:",
        f"> {samples.UNRELATED_PROMPT}\n{unrelated.context or '(Nothing is injected.)'}",
    )
    yield Scene("Each session also starts with where the last ones left off:", briefing.context)
    yield Scene("Secrets are masked before anything is stored:", _stored_output(client))


def _stored_output(client: FakeClient) -> str:
    transcript, project = (
        client.transcript(samples.WEBHOOKS),
        find_project(client.home, client.project),
    )
    with inspect(client.home, project, str(transcript), Selection()) as session:
        texts = {message.kind: message.text for chunk in session.chunks for message in chunk}
    return f"$ {texts['call']}\n{texts['result']}"
