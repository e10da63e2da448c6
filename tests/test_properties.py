"""What must hold for any input."""

import io
import json
from xml.etree import ElementTree

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from subcon.agent_ref import AgentRef
from subcon.clients.registry import DEFAULT_CLIENT
from subcon.core.capture.ingest import Captured, Source, capture
from subcon.core.capture.transcripts import Transcript
from subcon.core.migrate.upgrade import Migration, survey
from subcon.core.recall.query import terms_of
from subcon.core.whisper.elements import PIECE_BYTES, block_elements
from subcon.core.workspace import open_workspace
from subcon.home import Home
from subcon.markup import clean, utf8_length
from subcon.settings import Settings
from subcon.store import index, intake, journal, postings, sessions
from subcon.store.database import scratch_store
from subcon.transcript import documents
from subcon.transcript.finish import finish
from subcon.values import ASIDES, Message
from tests.support.user import SAMPLES

with_fixtures = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40
)

any_text = st.text(st.characters(exclude_categories=()) | st.sampled_from('<>&"]\x1b\r\ud83d😀'))
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=5,
)
blocks = st.fixed_dictionaries(
    {"type": st.sampled_from(["text", "thinking", "tool_use", "tool_result", "image"])},
    optional={
        "text": any_text,
        "thinking": any_text,
        "name": any_text,
        "input": any_json,
        "content": any_json,
    },
)
records = st.fixed_dictionaries(
    {
        "type": st.sampled_from(["user", "assistant", "summary"]),
        "message": st.fixed_dictionaries(
            {"content": any_text | st.lists(blocks, max_size=3) | any_json}
        ),
    },
    optional=dict.fromkeys(("uuid", "sessionId", "timestamp", "summary"), any_text),
)
lines = records.map(lambda record: json.dumps(record).encode() + b"\n")


@given(st.lists(lines | st.binary(), max_size=6).map(b"".join), any_text)
def test_any_bytes_give_well_formed_xml(data, name):
    chunks = [
        finish([m for m in chunk if m.kind not in ASIDES])
        for chunk in DEFAULT_CLIENT.reader(io.BytesIO(data)).chunks()
    ]
    xml = "".join(documents.session_update(name, name, chunks))

    texts = [message.text[1:-1] for message in ElementTree.fromstring(xml.encode()).iter("message")]
    assert texts == [documents.text_of(message) for chunk in chunks for message in chunk]


@given(
    st.lists(st.tuples(st.sampled_from("a&<😀"), st.integers(1, 50_000)), min_size=1, max_size=5)
)
def test_a_batch_holds_at_least_one_message_and_never_exceeds_its_size(shapes):
    messages = [Message("", 0, 0, "prompt", char * length) for char, length in shapes]
    xml, count = documents.batch("session", "project", messages)

    assert len(xml) <= documents.BATCH_CHARACTERS
    assert len(ElementTree.fromstring(xml).findall(".//message")) == count > 0


@given(any_text, st.lists(st.tuples(st.sampled_from("a &\n😀"), st.integers(1, 9000)), max_size=5))
def test_any_block_arrives_whole_in_pieces_that_fit(label, shapes):
    value = "".join(char * length for char, length in shapes)
    elements = list(block_elements(label, value))

    assert "".join(ElementTree.fromstring(element).text[1:-1] for element in elements) == value
    assert all(utf8_length(element) < PIECE_BYTES + 200 for element in elements)


@with_fixtures
@given(any_text)
def test_each_word_of_any_text_finds_that_text(tmp_path, text):
    with scratch_store(tmp_path / "none") as store:
        session = sessions.ensure(store, "one", "claude-code", "/shop", "/shop")
        intake.append(store, session, [Message("entry", 0, 1, "prompt", clean(text))])
        index.update(store, [session.id])
        for term in terms_of(store, clean(text)):
            assert postings.rows_holding(
                store, "said", [term.forms], postings.corpus_of(store, None)
            )


@with_fixtures
@given(
    st.sampled_from(sorted(SAMPLES.glob("[at]*/**/*.jsonl"))), st.lists(st.floats(0, 1), max_size=6)
)
def test_capture_at_any_split_points_equals_capture_at_once(tmp_path, sample, fractions):
    data, path = sample.read_bytes(), tmp_path / "growing.jsonl"

    def captured_at(sizes):
        with open_workspace(Home(tmp_path, tmp_path), Settings({}, {}), dry_run=True) as workspace:
            for size in sizes:
                path.write_bytes(data[:size])
                capture(
                    workspace,
                    [Source(Transcript(DEFAULT_CLIENT, "session", path), str(tmp_path))],
                    Captured(),
                )
            chunks = journal.read(workspace.store, sessions.named(workspace.store, "session").id)
            return [m._replace(position=0) for chunk in chunks for m in chunk]

    splits = sorted(int(fraction * len(data)) for fraction in fractions)
    assert captured_at([*splits, len(data)]) == captured_at([len(data)])


@with_fixtures
@given(
    st.dictionaries(
        st.text(max_size=8),
        st.tuples(st.booleans(), st.sampled_from(["bare", "object", "current", "junk"])),
        max_size=8,
    )
)
def test_migration_is_idempotent_and_loses_no_session(tmp_path, fake, agent, shapes):
    def entry(exists, form):
        conversation = fake.add_conversation(agent) if exists else "conv-lost"
        legacy = {"conversationId": conversation, "note": "mine"}
        return {
            "bare": conversation,
            "object": legacy,
            "current": legacy | {"agentId": "x"},
            "junk": 7,
        }[form]

    def migrated():
        letta = Settings({}, {}, base_url=fake.url)
        migration = Migration(
            Home(tmp_path, tmp_path),
            letta,
            AgentRef("letta", fake.url, agent),
            recreate=False,
            dry_run=False,
        )
        migration.run(survey(path), lambda: None)
        return json.loads(path.read_bytes()), len(fake.conversations)

    path = tmp_path / "conversations.json"
    before = {session: entry(*shape) for session, shape in shapes.items()}
    path.write_text(json.dumps(before))
    after, conversations = migrated()

    assert migrated() == (after, conversations)
    assert list(after) == list(before)
    for session, (_, form) in shapes.items():
        if form in ("current", "junk"):
            assert after[session] == before[session]
        else:
            assert (
                fake.conversations[after[session]["conversationId"]]["agent_id"]
                == after[session]["agentId"]
            )
            assert ("note" in after[session]) == (form == "object")
