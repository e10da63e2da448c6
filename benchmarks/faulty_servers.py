"""The servers that the soak runs against, each failing in its own ways."""

from collections import Counter
from itertools import pairwise

from tests.rig.app_server import TOKEN, AppServer
from tests.support.app_peer import AppPeer, texts_of
from tests.support.fake_letta import FakeLetta, Fault
from tests.support.peer import Peer, script, transcript_in

_HTTP_FAULTS = (
    Fault(500),
    Fault(429, retry_after=1),
    Fault(409),
    Fault(401),
    Fault(),
    Fault(502, after=True),
    Fault(after=True),
)
_HALF = "half"
_MODEL_FAULTS = ({"status": 500}, {"status": 429}, {"cut": True, "say": _HALF}, {"sleep": 1})


class FaultyFake:
    """The fake REST server, whose requests fail before or after their effect."""

    def __init__(self, folder, chance, tally, kill_workers):
        self._chance, self._tally, self._kill_workers = chance, tally, kill_workers
        self._fake = FakeLetta()
        self.env = {"LETTA_BASE_URL": self._fake.url}
        self.agents = [self._fake.add_agent() for _ in range(2)]
        self._fake.pick_fault = self._pick_fault

    def next_turn(self, answer):
        return script({"say": answer})

    def calm_down(self):
        self._fake.pick_fault = lambda route: None
        return 1  # how many syncs it may take to deliver what is left

    def held(self, agent):
        documents = Peer(self._fake.url).documents(agent)
        self._tally["batches"] += sum(bool(transcript_in([text])) for text in documents)
        return [text for _, text in transcript_in(documents)]

    def said(self):
        messages = (message for history in self._fake.history.values() for message in history)
        return Counter(m["content"] for m in messages if m["message_type"] == "assistant_message")

    def close(self):
        self._fake.stop()

    def _pick_fault(self, route):
        if self._chance.random() > (0.2 if route == "send" else 0.01):
            return None
        self._tally["faults"] += 1
        killing = [Fault(action=lambda: self._kill_workers(1), after=a) for a in (False, True)]
        return self._chance.choice(
            [*_HTTP_FAULTS, *killing, *[Fault(cut=True)] * (route == "send")]
        )


class FaultyAppServer:
    """The real App Server, which is killed now and then and whose model fails."""

    def __init__(self, folder, chance, tally, kill_workers):
        self._chance, self._tally = chance, tally
        self._server = AppServer(folder)
        self._peer = AppPeer(self._server.url, TOKEN)
        self.env = {"LETTA_BASE_URL": self._server.url, "LETTA_API_KEY": TOKEN}
        self.agents = [self._peer.new_agent() for _ in range(2)]

    def next_turn(self, answer):
        if self._chance.random() < 0.01:
            self._tally["server restarts"] += 1
            self._server.kill()
            self._server.start()
        steps = [{"say": answer}]
        if self._chance.random() < 0.2:
            self._tally["turns with a model fault"] += 1
            steps[0]["once"] = self._chance.choice(_MODEL_FAULTS)
        elif self._chance.random() < 0.2:
            steps.insert(0, self._peer.call("Glob", pattern="*"))
        return script(*steps)

    def calm_down(self):
        return 20  # each session's last turn may still hold a fault

    def held(self, agent):
        """Without the copies that the server makes when it runs a turn again.

        After a restart a copy has the same id. After a cut stream it follows the half reply.
        """
        batches = {}
        for conversation in self._peer.conversations(agent):
            messages = self._peer.messages(conversation, "user_message", "assistant_message")
            for before, message in pairwise([{"content": []}, *messages]):
                if transcript := transcript_in(texts_of(message)):
                    if message.get("otid") in batches or texts_of(before) == [_HALF]:
                        self._tally["copies made by the server"] += 1
                    else:
                        batches[message.get("otid")] = transcript
        self._tally["batches"] += len(batches)
        return [text for transcript in batches.values() for _, text in transcript]

    def said(self):
        replies = {
            "".join(texts_of(message))
            for agent in self.agents
            for conversation in self._peer.conversations(agent)
            for message in self._peer.messages(conversation, "assistant_message")
        }
        return Counter(replies)

    def close(self):
        self._server.close()
