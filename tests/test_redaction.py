import base64
import json
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subcon.markup import clean
from subcon.redaction.redact import redact, redact_all
from tests.support.peer import script


def noise(length, alphabet=string.ascii_letters + string.digits):
    """Built at run time, so that the repository holds nothing that looks like a key."""
    return "".join(random.Random(length).choices(alphabet, k=length))


GITHUB = "ghp_" + noise(36)
STRIPE = "sk_live_" + noise(24)
KEY_LINES = [noise(64)[n:] + noise(64)[:n] for n in range(5)]
KEY_HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"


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
        ("DB_PASSWORD={}", "hunter2"),
        ("DB_PASSWORD={} ./run", "swordfish"),
        ("PGPASSWORD={} psql", "p@ss(w)0rd!"),
        ("db_password={} ./run", "swordfish"),
        ("export API_TOKEN='{}'", "abcdef12"),
        ("export SECRET_KEY_BASE={}", noise(40)),
        ("MAPS_KEY={}", noise(20)),
        ("AWS_SECRET_ACCESS_KEY = {}", "wJ/" + noise(37)),
        ('{{"password": "{}"}}', "correct horse battery"),
        ('{{"password": "{}"}}', 'with\\"quote'),
        ('"{{\\"client_secret\\": \\"{}\\"}}"', "s3cr3t-value"),
        ('{{"apiKey":"{}"}}', "abc123def"),
        ('{{"token": "{}"}}', noise(24)),
        ('{{"token": "{}"}}', "tok_live_abcdef"),
        ('{{"key": "{}"}}', noise(32)),
        ("db:\n  password: {}\n  host: x", "swordfish"),
        ("db:\n  password: {} # prod\n", "swordfish"),
        ("password: {}", "correct-horse-battery"),
        ("password: {}", "correct_horse_battery"),
        ("password: {}", "correct horse battery"),
        ("password: |\n  {}\n", "hunter2"),
        ("[db]\npassword = {}\n", "hunter2"),
        ("api_key: {}", noise(32, "abcdef0123456789")),
        ("auth_token: {}", "123e4567-e89b-42d3-a456-426614174000"),
        ("- name: DB_PASSWORD\n  value: {}\n", "hunter2"),
        ("password: str = '{}'", "hunter2"),
        ("connect(user='x', password='{}')", "hunter2"),
        ("Server=x;Password={};Database=y", "hunter2"),
        ("<password>{}</password>", "hunter2"),
        ("mysql --password {}", "hunter2"),
        ("curl -u {} https://x.example", "admin:hunter2"),
        ("https://x.example/?access_token={}&page=2", noise(20)),
        ("postgres://app:{}@db/shop", "hunter2"),
        ("redis://:{}@cache", "p@ssword1"),
        ('curl -H "Authorization: Bearer {}"', noise(30)),
        ('curl -H "Authorization: Bearer {}"', "my-local-dev-token-value"),
        ("authorization: Basic {}", "dXNlcjpwYXNz"),
        ('{{"Authorization": "Token {}"}}', noise(20)),
        ("x-api-key: {}", noise(20)),
        ('api_key_prod: "{}"', "abcd1234efgh"),
        ('"secretValue": "{}"', "swordfish"),
        ('auth: {{user: "me", pass: "{}"}}', "hunter2"),
        ('"token": "{}"', "supersecretvalue"),
        ("password: {}", "my.secret.pass"),
        ("PASSWORD={}", "$uperman1"),
        ("Authorization: Api-Key {}", noise(20)),
        ("DB_PASSWORD_PRODUCTION={}", "swordfish"),
        ("API_KEYS={}", noise(20)),
        ("SECRET_KEY_2024={}", noise(20)),
        ('"passwordAdmin": "{}"', "hunter2"),
        ("FB_PAGE_ACCESS_TOKEN={}", noise(20)),
        ("COSMOS_PRIMARY_KEY={}", noise(20)),
        ("DB_PASSWORD={}", "aB3&k9=Zq81xy"),
        ("spring.datasource.password={}", "Winter.Sun2024"),
        ("password: {}", "BlueHorseBattery"),
        ("db_password={}", "blue_horse_42x"),
        ("const apiKey: string = '{}'", noise(20)),
        ('password = """{}"""', "hunter2"),
        ("  3\tpassword: |\n  4\t  {}", "hunter2"),
        ("Cookie: session={}; theme=dark", noise(32)),
    ],
)
def test_a_secret_is_hidden_and_its_surroundings_stay(template, secret):
    assert redact(template.format(secret)) == template.format("[REDACTED]")


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "id: 123e4567-e89b-42d3-a456-426614174000",
        "key: 123e4567-e89b-42d3-a456-426614174000",
        "max_tokens=4096, MAX_TOKENS=100000, input_tokens: 12345678",
        "password = getpass()",
        "secret = base64.b64decode(raw[6:])",
        ":param password: encrypts the key",
        "password = os.environ['DB_PASSWORD']",
        'password = input("Password: ")',
        "password = request.form.get('password')",
        "connect(user=user, password=password)",
        "connect(password=db_password)",
        "self.api_key = api_key",
        "def login(password: str, token: Optional[str] = None):",
        "interface Login {\n  password: string;\n  secret: SecretStr\n}",
        "const token = await fetchToken();",
        "const apiKey = process.env.API_KEY;",
        "if password == 'x' or token != '':",
        "API_KEY=$API_KEY TOKEN=${TOKEN} SECRET=$(cat file)",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "API_KEY=your-api-key-here",
        "PASSWORD=<your password>",
        "PASSWORD=\nHOST=localhost",
        "sorted(rows, key=lambda row: row.name)",
        "<li key={item.id}>",
        '{"key": "user-profile-settings-v2"}',
        "primary_key=True, cache_key='orders:2024'",
        "SSH_PRIVATE_KEY=~/.ssh/id_ed25519",
        "PWD=/home/dev/shop",
        "connect({\n  password: process.env.DB_PASSWORD\n}); mysqli(password: $password)",
        "PASSWORD_MIN_LENGTH=128 SECRET_NAME=shop-db tokenizer='gpt2-large' keyboard=dvorak2",
        "Authorization: Bearer $TOKEN",
        'headers = {"Authorization": f"Bearer {token}"}',
        "Authorization: required for all endpoints",
        "Tests pass: 123456",
        "Unexpected token: identifier",
        "http://localhost:8080/@user",
        "postgres://app:${DB_PASSWORD}@localhost/db",
        f'if line == "{KEY_HEADER}":',
    ],
)
def test_ordinary_text_survives(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b</private> c", "a [private] c"),
        ("a <PRIVATE>b\nb</Private> c", "a [private] c"),
        ("a <private>b <private>b</private> b</private> c", "a [private] c"),
        ("a <private>never closed", "a [private]"),
        ("a </private> c", "a </private> c"),
    ],
)
def test_private_text_is_hidden(text, expected):
    assert redact(text) == expected


def test_an_unclosed_tag_hides_nothing_of_the_next_text():
    assert redact_all(["<private>a", "b</private>", "<private>c"]) == [
        "[private]",
        "b</private>",
        "[private]",
    ]


@pytest.mark.parametrize("joint", ["\n", "\\n", "\n    12\t", "\r\n"])
@pytest.mark.parametrize("end", ["", "\n-----END RSA PRIVATE KEY-----"])
def test_a_private_key_is_hidden_with_or_without_its_end(joint, end):
    assert redact(f"before {joint.join([KEY_HEADER, *KEY_LINES])}{end}") == "before [REDACTED]"


def test_a_colour_code_cannot_disguise_a_secret():
    assert redact(f"{STRIPE[:12]}\x1b[31m{STRIPE[12:]}") == "[REDACTED]"


def test_the_users_own_server_password_is_hidden(monkeypatch):
    monkeypatch.setenv("LETTA_API_KEY", "plain words")
    assert redact("it is plain words, I think") == "it is [REDACTED], I think"


@pytest.mark.parametrize(
    "unit",
    [
        "<private>",
        "password=",
        "key: ",
        "token='",
        "://a:",
        "-----BEGIN PRIVATE KEY-----",
        "\x1b[",
        "sk-let-",
        "a",
        "secret=a.",
        "cookie: a",
    ],
)
def test_a_megabyte_of_near_misses_finishes(unit):
    """Quadratic matching would take hours on each of these."""
    assert redact_all([unit * (2**20 // len(unit)), "end"])[1] == "end"


@given(
    st.lists(
        st.text(st.sampled_from("\n\x1e é😀ab=:'\"<>/"))
        | st.sampled_from(["password=", "<private>", STRIPE])
    )
)
def test_texts_scanned_together_come_out_as_they_would_alone(texts):
    assert redact_all(texts) == [redact(text) for text in texts]


@given(st.text(st.characters(exclude_characters="=:<")))
def test_text_without_secrets_is_only_cleaned(text):
    assert redact(text) == clean(text)


def test_no_secret_reaches_the_disk_or_the_agent_from_any_part_of_a_turn(user, fake, agent):
    user.env["LETTA_API_KEY"] = "key-" + noise(12)
    session = user.session()
    session.prompt(f"use {STRIPE}")
    session.write("user", f"use {STRIPE} <private>{noise(30)}</private>")
    session.write("assistant", [{"type": "thinking", "thinking": "x " * 244 + STRIPE}])
    session.use_tool("Bash", {"command": "x " * 44 + STRIPE}, "x " * 744 + STRIPE)
    session.use_tool("TodoWrite", {"todos": [{"content": f"rotate {STRIPE}"}]})
    session.use_tool("Bash", {}, "\n".join([KEY_HEADER, *KEY_LINES * 20]), is_error=True)
    session.write("custom-title", "", customTitle=f"about {STRIPE}")
    session.turn(f"and {user.env['LETTA_API_KEY']}", f"{STRIPE} {script({'say': 'noted'})}")

    sent = json.dumps([body for _, _, body in fake.requests])
    assert "[REDACTED]" in sent
    for secret in (STRIPE[:11], STRIPE[-12:], noise(30), KEY_LINES[2], user.env["LETTA_API_KEY"]):
        assert secret.lower() not in sent.lower()
        assert secret.lower().encode() not in user.stored_bytes().lower()


@pytest.mark.new_processes
def test_if_redaction_cannot_run_nothing_is_stored_or_sent(user, fake, peer, agent):
    (user.folder / "broken").mkdir()
    (user.folder / "broken" / "kingfisher_sdk.py").write_text("raise ImportError")
    session = user.session(SUBCON_BACKGROUND="off")
    session.turn("kept for later")

    result = user.run("sync", env={"PYTHONPATH": str(user.folder / "broken")}, status=1)
    assert "Secret detection cannot start" in result.stderr
    assert b"kept for later" not in user.stored_bytes()
    assert fake.count("send") == 0

    user.run("sync")
    assert peer.prompts(agent) == ["kept for later"]
