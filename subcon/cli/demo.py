import tempfile
from pathlib import Path

import click

from subcon.cli.highlighting import highlighted
from subcon.cli.terminal import styled, wrapped
from subcon.core.services.inspect import Selection, inspect
from subcon.core.whereabouts import find_project
from subcon.demo import sample_sessions as samples
from subcon.demo.fake_client import FakeClient
from subcon.transcript.listings import render


@click.command("demo")
def command() -> None:
    """Play sample sessions through the real hooks, and show what Claude is told.

    It runs in a throwaway folder, with no account and no network.

    \b
    Example:
      subcon demo
    """
    with tempfile.TemporaryDirectory(prefix="subcon-demo-") as folder:
        client = FakeClient(Path(folder).resolve())
        for session in samples.SESSIONS:
            client.play(*session)

        transcript = str(client.transcript(samples.WEBHOOKS))
        with inspect(
            client.home, find_project(client.home, client.project), transcript, Selection()
        ) as one:
            _scene(
                "Three sessions are captured. Here is one, with its secret hidden:",
                "".join(render("xml", one.session, one.project, one.chunks)),
            )
        briefing = client.hook(samples.TODAY, "SessionStart", source="startup")
        _scene("A new session starts. Claude is told:", briefing)
        for prompt in (samples.RELATED_PROMPT, samples.UNRELATED_PROMPT):
            _scene(f"> {prompt}", client.hook(samples.TODAY, "UserPromptSubmit", prompt=prompt))
    click.echo("To do this for your own sessions: subcon install")


def _scene(heading: str, text: str) -> None:
    click.echo(styled(wrapped(heading), "bold"))
    lines = (
        wrapped(line, "  ", "    ") for line in text.splitlines() or ["(Nothing is injected.)"]
    )
    click.echo(highlighted("\n".join(lines), "xml") + "\n")
