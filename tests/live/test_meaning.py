"""Recall by meaning with the default model, which `run-live` has downloaded."""

import os
from pathlib import Path

import pytest

from tests.live.support import recalled

pytestmark = pytest.mark.live


def test_a_prompt_finds_a_session_with_which_it_shares_no_rare_word(user, claude):
    (model,) = Path(os.environ["RIG_DIR"], "meaning", "models").iterdir()
    user.run("config", "set", "meaning", model)
    claude.headless("Customers get signed out after ten minutes, because the auth cookie expires.")
    claude.headless("The monthly chart on the dashboard should use a logarithmic axis.")
    claude.headless("Why do users keep losing their login?")

    assert "auth cookie expires" in recalled(claude.told("losing their login"))
    claude.headless("Translate the footer into Portuguese")
    assert "<subcon_recall>" not in claude.told("into Portuguese")
