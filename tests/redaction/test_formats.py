import base64
import string

import pytest

from subcon.redaction.redact import redact, redact_all
from tests.redaction.made_up import GITHUB, KEY_HEADER, KEY_LINES, STRIPE, noise


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {} for it", GITHUB),
        ("use {} for it", STRIPE),
        ("é😀 {}", STRIPE),
        ("encoded: {}", base64.b64encode(f"the key is {STRIPE}".encode()).decode()),
        ('{{"log":"line\\n{}"}}', STRIPE),
        ("{}", "sk-let-" + noise(60) + "=="),
        ("id {}", "AKIA" + noise(16, string.ascii_uppercase)),
    ],
)
def test_a_key_is_known_by_its_shape(template, secret):
    assert redact(template.format(secret)) == template.format("[REDACTED]")


@pytest.mark.parametrize("joint", ["\n", "\\n", "\n    12\t", "\r\n"])
@pytest.mark.parametrize("end", ["", "\n-----END RSA PRIVATE KEY-----"])
def test_a_private_key_is_hidden_with_or_without_its_end(joint, end):
    assert redact(f"before {joint.join([KEY_HEADER, *KEY_LINES])}{end}") == "before [REDACTED]"


def test_a_colour_code_cannot_disguise_a_secret():
    assert redact(f"{STRIPE[:12]}\x1b[31m{STRIPE[12:]}") == "[REDACTED]"


def test_the_users_own_server_password_is_hidden(monkeypatch):
    monkeypatch.setenv("LETTA_API_KEY", "plain words")
    assert redact("it is plain words, I think") == "it is [REDACTED], I think"


def test_code_that_names_the_header_of_a_key_survives():
    text = f'if line == "{KEY_HEADER}":'
    assert redact(text) == text


def test_an_unclosed_quote_hides_nothing_of_the_next_text():
    following = "ssh-keygen -C bob' -f id"
    assert redact_all([f"curl --user bob:'{noise(20)}", following])[1] == following
