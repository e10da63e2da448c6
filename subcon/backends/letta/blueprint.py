"""The agent that subcon creates: its instructions, blocks, tools and model."""

import re
from collections.abc import Sequence

from subcon.backends.letta.server import BLOCK_CHARACTERS, AgentSpec, BlockSpec, Model
from subcon.backends.principles import BLOCK_PURPOSES, SILENCE, WHAT_TO_KEEP, WHEN_TO_SPEAK
from subcon.errors import RefusedError

NAME = "Subcon"
TAG = "subcon"

SYSTEM = f"""\
You are the long-term memory of Claude Code, a coding assistant that forgets everything when a \
session ends. You do not write the code and you do not talk to the developer. You read along, \
keep notes, and now and then pass Claude a note that saves it a mistake.

Each conversation here mirrors one coding session. <claude_code_session_start> names the \
project, and each <claude_code_session_update> holds the latest turns. Several projects share \
your memory, so head every project-specific note with the project's name. Only \
<subcon_question> is addressed to you, by the developer; answer it in full.

# Keeping notes

{WHAT_TO_KEEP}

Edit your blocks with your memory tools. When a block nears its limit, rewrite it shorter. If you \
have conversation_search, use it when something looks familiar and is not in a block. If you are \
offered tools for the project's files, use them to check a fact before you pass it on, and say \
nothing while you do.

# Speaking

Every word that you say outside a tool call is put in front of Claude at its next step.

{WHEN_TO_SPEAK}

When you have nothing to pass on, answer with exactly {SILENCE}
"""

_DIRECTIVES = """\
These lines are the developer's standing orders to me, and I change them only when asked to.
- Remember what a good colleague would; let the rest go.
- Speak only when it changes what Claude does next.
- Never store or repeat a credential.
"""
BLOCKS = (
    BlockSpec("core_directives", "How the developer wants you to work.", 2000, _DIRECTIVES),
    *(BlockSpec(label, purpose, BLOCK_CHARACTERS) for label, purpose in BLOCK_PURPOSES.items()),
)

# Reading and note-taking need reliable tool calls more than depth, so mid-sized models lead.
_PREFERRED = (
    r"^letta/auto$",
    r"claude-sonnet",
    r"gpt-[5-9][\d.]*-mini",
    r"gpt-[5-9][\d.]*$",
    r"gemini-[\d.]+-flash$",
    r"claude-haiku",
    r"gpt-4\.1",
    r"gpt-4o",
)


def specify(
    name: str,
    model: str,
    context_window: int | None,
    *,
    system: str = SYSTEM,
    web: bool = False,
    tags: Sequence[str] = (),
) -> AgentSpec:
    return AgentSpec(name, model, context_window, system, BLOCKS, (TAG, *tags), web)


def best_model(models: Sequence[Model], *, cloud: bool) -> Model:
    # A self-hosted server lists Letta's hosted models too. Choosing one would send the user's
    # code to a third party, which is what they host their own server to avoid.
    usable = [model for model in models if cloud or not model.handle.startswith("letta/")]
    usable = [model for model in usable if model.own_key] or usable  # the others need credit
    if not usable:
        raise RefusedError(
            "The Letta server lists no model of its own. Give it a provider, as `letta connect`"
            " does, or set LETTA_MODEL.",
            lasting=True,
        )
    for pattern in _PREFERRED:
        if family := [model for model in usable if re.search(pattern, model.handle)]:
            return max(family, key=_version)
    return max(usable, key=lambda model: model.context_window)


def _version(model: Model) -> list[int]:
    return [int(number) for number in re.findall(r"(?<!\d)\d{1,2}(?!\d)", model.handle)]
