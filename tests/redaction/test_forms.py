import pytest

from subcon.redaction.forms.search import NAMED, TRIGGERED
from subcon.redaction.names import find_names
from subcon.redaction.redact import redact
from subcon.redaction.triggers import matches
from tests.redaction.made_up import KEYS, PASSWORDS, lines_of, noise


def finds_its_example(rule, places_in):
    """Does this rule, with no help from the others, find a key or a PIN there?"""
    for secret in (noise(24).encode(), b"482913"):
        data = rule.example.encode().replace("§".encode(), secret)
        spans = (rule.secret_at(data, start, end, rule.needs) for start, end in places_in(data))
        if any(span and secret in data[span.start : span.end] for span in spans):
            return True
    return False


@pytest.mark.parametrize("rule", NAMED, ids=lambda rule: rule.example)
def test_a_named_rule_finds_the_secret_in_its_example(rule):
    assert finds_its_example(
        rule, lambda data: ((name.start, name.end) for name in find_names(data, data.lower()))
    )


@pytest.mark.parametrize(
    ("trigger", "rule"),
    [pytest.param(key, rule, id=rule.example) for key in TRIGGERED for rule in TRIGGERED[key]],
)
def test_a_triggered_rule_finds_the_secret_in_its_example(trigger, rule):
    assert finds_its_example(
        rule, lambda data: ((start, start) for start, _ in matches(trigger, data.lower()))
    )


@pytest.mark.parametrize("form", lines_of("secret_forms.txt"))
def test_no_part_of_a_secret_is_left_in_any_form(form):
    """In the file, § stands for a password and ¤ for a key."""
    for secret in PASSWORDS if "§" in form else KEYS:
        masked = redact(form.replace("§", secret).replace("¤", secret))
        assert secret[:4] not in masked
        assert secret[-4:] not in masked
        assert redact(masked) == masked


@pytest.mark.parametrize(
    "form",
    [
        "The password for staging is §, so use that.",
        "mysql -u root -p§ shop",
        "htpasswd -b .htpasswd bob §",
        "postgres://app:§@db.internal/shop?contact=bob@example.com",
        "password: ${DB_PASSWORD:-§}",
        '@Value("${db.password:§}")',
        "  7→| user | password | role |\n  8→|-|-|-|\n  9→| a1 | § | ops42x |\n 10→| b2 | § | x |",
        "user,password,host\nbob,§,db01.internal\n\nnext,release2024,x",
        "INSERT INTO t (a, password) VALUES (f(1, 2), '§'), ('x,y12345', '§');",
    ],
)
def test_only_the_secret_is_hidden(form):
    assert redact(form.replace("§", "maple4711")) == form.replace("§", "[REDACTED]")


@pytest.mark.parametrize(
    "form",
    [
        'the password is "§"',
        "mysql -p§",
        "machine box login bob password §",
        "requirepass §",
        "CREATE USER app IDENTIFIED BY '§';",
        "os.getenv('DB_PASSWORD', '§')",
        "| user | password |\n|---|---|\n| admin | § |",
    ],
)
def test_a_plain_word_is_hidden_where_only_a_password_can_stand(form):
    assert redact(form.replace("§", "swordfish")) == form.replace("§", "[REDACTED]")


@pytest.mark.parametrize("text", lines_of("ordinary_lines.txt"))
def test_ordinary_text_survives(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "margin",
    ["{}\t", "{:6}\t", "{:6}\u2192", "{}:", "db/users.csv:{}:", "users.csv:", "+", "-", "> "],
)
@pytest.mark.parametrize(
    "table",
    [
        "user,password\nbob,§",
        "password,user\n§,bob",
        "id\tuser\tpassword\n1\tbob\t§",
        "| user | password |\n|---|---|\n| bob | § |",
        " id | user | password\n----+------+---------\n  1 | bob  | §",
    ],
)
def test_a_column_is_masked_whatever_a_tool_prints_before_its_lines(margin, table):
    listing = "\n".join(margin.format(n) + line for n, line in enumerate(table.split("\n"), 1))
    assert redact(listing.replace("§", "Tr0ubador9x")) == listing.replace("§", "[REDACTED]")
