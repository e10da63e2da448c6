from subcon.store import index, intake, sessions
from subcon.store.database import transaction
from subcon.values import Message


def say(store, name, texts):
    with transaction(store):
        session = sessions.ensure(store, name, "claude-code", "/shop", "/shop")
        messages = [
            Message(f"{name}-{number}", 0, 1, ("reply", "result")[number % 2], text)
            for number, text in enumerate(texts, session.messages)
        ]
        intake.append(store, session, messages)
        index.update(store, [session.id])
    return sessions.named(store, name)
