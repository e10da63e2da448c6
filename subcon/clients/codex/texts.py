"""Taking away what Codex wraps around a person's or a model's words."""

_IDE_CONTEXT, _REQUEST = "# Context from my IDE setup:", "## My request for Codex:"
_SUMMARY_PREAMBLE = "Another language model started to solve this problem"


def typed(prompt: str) -> str:
    if prompt.lstrip().startswith(_IDE_CONTEXT) and _REQUEST in prompt:
        return prompt.partition(_REQUEST)[2].strip()
    return prompt


def summary_in(compacted: str) -> str:
    return compacted.partition("\n")[2] if compacted.startswith(_SUMMARY_PREAMBLE) else compacted


def report_in(message: str) -> str:
    """A subagent's last word, if that is what it has sent."""
    is_final = message.startswith("Message Type: FINAL_ANSWER")
    return message.partition("\nPayload:\n")[2] if is_final else ""
