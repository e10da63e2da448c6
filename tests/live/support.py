import json


def recalled(told):
    return told.partition("<subcon_recall>")[2].partition("</subcon_recall>")[0]


def side_calls(claude):
    return [r for r in claude.requests() if "<memory>" in json.dumps(r["body"]["messages"][:1])]


def answer(whisper="", **blocks):
    edits = [{"label": label, "value": value} for label, value in blocks.items()]
    return [[{"tool": "StructuredOutput", "input": {"edits": edits, "whisper": whisper}}]]


def log_in(user):
    """A made-up subscription, whose token goes to the scripted API."""
    login = {"accessToken": "made-up-login", "expiresAt": 2**42, "scopes": ["user:inference"]}
    (user.claude / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
