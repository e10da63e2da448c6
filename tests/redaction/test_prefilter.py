"""The prefilter spares most turns Kingfisher's whole rules, and hides nothing from them."""

import base64
import re
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from kingfisher_sdk import Rules

from subcon.redaction import kingfisher
from subcon.redaction.rule_cache import cache_folder

# Only Kingfisher knows this shape.
KEY = "lin_api_" + "x7Kq2mV9pL4nB8wZ" * 2 + "c3Rt6yHd"
REDACT = """
import sys
from subcon.redaction import kingfisher, redact
print(redact.redact(sys.argv[1]), kingfisher.scanner.cache_info().currsize)
"""


def in_a_new_process(text):
    return subprocess.check_output([sys.executable, "-c", REDACT, text], text=True).strip()


def test_the_whole_rules_are_loaded_only_for_text_that_may_hold_a_key():
    kingfisher.compile_rules()
    encoded = base64.b64encode(f"use {KEY} here".encode()).decode()
    assert in_a_new_process("Add tax to the cart") == "Add tax to the cart 0"
    assert in_a_new_process(f"use {KEY}") == "use [REDACTED] 1"
    assert in_a_new_process(f"see {encoded}") == "see [REDACTED] 1"


@pytest.mark.parametrize("content", ["", "{", '{"rules": []}'])
def test_a_damaged_prefilter_lets_nothing_through(tmp_path, monkeypatch, content):
    (file := tmp_path / "damaged.yml").write_text(content)
    monkeypatch.setattr(kingfisher, "_prefilter_file", lambda: file)
    assert kingfisher.prefilter.__wrapped__() is None


@pytest.mark.exhaustive
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_it_matches_whatever_any_rule_finds():
    kingfisher.compile_rules()
    rules, finding = Rules(cache_dir=cache_folder()), set()
    characters = st.characters(codec="ascii")
    for rule in rules.metadata():
        pattern = re.sub(r"\(\?-?[ism]+\)|\\b", "", rules.detail(rule["id"])["pattern"])
        pattern = pattern.replace(r"\z", "$").replace("[:alnum:]", "a-zA-Z0-9")

        @settings(max_examples=8, phases=[Phase.generate], suppress_health_check=HealthCheck)
        @given(st.from_regex(pattern, fullmatch=True, alphabet=characters))
        def check(text):
            for data in (f" {text} ", f" {text[:-9]}EXAMPLE{text[-2:]} # kingfisher:ignore"):
                if found := kingfisher.scanner().scan(data):
                    finding.update(each.rule_id for each in found)
                    assert kingfisher.prefilter().scan(data)

        check()
    assert len(finding) > len(rules) / 2
