"""The completion scripts, with the Tab key, in the real shells."""

import pytest

from docs.generate import ROOT
from tests.rig.claude_client import Terminal

pytestmark = pytest.mark.live

SHELLS = {
    "bash --norc": f"source {ROOT}/completions/subcon.bash",
    "zsh -f": f"fpath=({ROOT}/completions $fpath); autoload compinit; compinit -u",
    "fish --no-config": f"source {ROOT}/completions/subcon.fish",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_a_session_id_and_an_agent_name(user, agent, shell):
    user.session("abc-123").turn("Round prices: down, always")
    with Terminal(user).running(shell) as terminal:
        terminal.type(f"{SHELLS[shell]}; echo loaded | tr a-z A-Z")
        terminal.expect("LOADED")
        for typed, completed in (
            ("inspect ab", "inspect abc-123"),
            ("agents use He", "agents use Helper"),
        ):
            terminal.tmux("send-keys", "C-u", f"subcon {typed}", "Tab")
            terminal.expect(f"subcon {completed}")
