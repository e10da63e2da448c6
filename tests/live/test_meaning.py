"""Recall by meaning with the default model, which `run-live` has downloaded."""

import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.live


def test_a_prompt_finds_a_session_with_which_it_shares_no_rare_word(user, claude):
    (model,) = Path(os.environ["RIG_DIR"], "meaning", "models").iterdir()
    user.run("config", "set", "meaning", model)
    claude.headless("Customers get signed out after ten minutes, because the auth cookie expires.")
    claude.headless("The monthly chart on the dashboard should use a logarithmic axis.")
    claude.headless("Why do users keep losing their login?")

    recalled = claude.told("losing their login").partition("<subcon_recall>")[2]
    assert "auth cookie expires" in recalled.partition("</subcon_recall>")[0]
    claude.headless("Translate the footer into Portuguese")
    assert "<subcon_recall>" not in claude.told("into Portuguese")
