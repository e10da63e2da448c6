import re
from pathlib import Path

import click

from subcon.agent_ref import CLAUDE, DEFAULT_AGENT
from subcon.cli.options import chosen_project, complete_agents, json_option, opened, valid_settings
from subcon.cli.terminal import say, show_fields, show_json, show_table, styled, wrapped
from subcon.errors import SubconError
from subcon.home import find_home
from subcon.markup import clean
from subcon.settings import load_settings


def _announce_default() -> None:
    from subcon.core.agent_choice import choose_agent

    agent = choose_agent(find_home(), valid_settings(), chosen_project()).agent
    if agent and agent.id == DEFAULT_AGENT:
        say(f"Creating {agent}.")


@click.group("agents", invoke_without_command=True)
@json_option
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """List, choose and talk to agents. An agent is optional; recall works without one.

    \b
    Example:
      subcon agents
      subcon agents use claude
    """
    if not ctx.invoked_subcommand:
        ctx.invoke(list_command, as_json=as_json)
    elif as_json:
        ctx.default_map = {ctx.invoked_subcommand: {"as_json": True}}


@command.command("list")
@json_option
def list_command(as_json: bool) -> None:
    """List the agents that you can use. * marks the active one.

    \b
    Example:
      subcon agents list
    """
    from subcon.core.services.agents import list_agents

    with opened() as workspace:
        listed = list_agents(workspace, chosen_project())
    if as_json:
        show_json([agent._asdict() for agent in listed])
        return
    rows = [("*" if agent.active else "", agent.id, agent.name, agent.model) for agent in listed]
    show_table(("", "id", "name", "model"), rows, unbroken=("id", "model"))
    if valid_settings().server is None:
        say("For Letta agents, set LETTA_API_KEY or LETTA_BASE_URL.")


@command.command()
@json_option
def show(as_json: bool) -> None:
    """Say which agent serves this project, and which rule chose it. Asks no server.

    \b
    Example:
      subcon agents show
    """
    from subcon.core.agent_choice import choose_agent, web_link

    agent, reason, problem = choose_agent(find_home(), valid_settings(), chosen_project())
    if problem:
        raise SubconError(problem)
    fields = {
        "agent": agent.id if agent else "none",
        "server": agent.server or None if agent else None,
        "reason": reason,
        "web": web_link(agent),
    }
    if as_json:
        show_json(fields)
    else:
        show_fields([(name.title(), value) for name, value in fields.items() if value])


@command.command()
@click.argument("agent", shell_complete=complete_agents)
@click.option("--project", is_flag=True, help="For this project only.")
def use(agent: str, project: bool) -> None:
    """Choose the agent.

    AGENT is a Letta agent's id or name, `claude`, `none`, or `default` to drop the choice.

    \b
    Example:
      subcon agents use claude
      subcon agents use --project none
    """
    from subcon.core.agent_choice import choose_agent, describe
    from subcon.core.services.agents import use_agent
    from subcon.core.services.status import claude_problem

    home = find_home()
    chosen = use_agent(home, agent, chosen_project() if project else None)
    settings = load_settings(home)
    active = choose_agent(home, settings, chosen_project())
    click.echo(wrapped(describe(active.agent if agent == "default" else chosen)))
    if agent == CLAUDE:
        payer = "Your API key, if you have one, or else your" if settings.claude_api_key else "Your"
        click.echo(
            wrapped(
                f"{payer} Claude plan pays: one call to {settings.claude_model} after each turn,"
                f" {settings.daily_cap} a day at most. `subcon status` shows what has been used."
            )
        )
        if problem := claude_problem(settings):
            say(problem)
    if agent != "default" and active.agent != chosen:
        say(f"In this project that choice is overridden: {active.problem or active.reason}")


@command.command()
@click.option("--name", help="Letters, digits, spaces, - and _. Default: Subcon.")
@click.option("--model", help="Default: LETTA_MODEL, or the best that the server lists.")
@click.option(
    "--prompt-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A system prompt in place of subcon's.",
)
@click.option("--web", is_flag=True, help="Let it search and read the web (not on an App Server).")
@json_option
def create(
    name: str | None, model: str | None, prompt_file: Path | None, web: bool, as_json: bool
) -> None:
    """Create a Letta agent with subcon's blocks, and print its id.

    \b
    Example:
      subcon agents create --name Work
    """
    from subcon.core.agent_choice import letta_agent, web_link
    from subcon.core.letta.setup import create_agent

    if name is not None and not re.fullmatch(r"\w[\w '-]{0,99}", name):
        raise click.BadParameter("use letters, digits, spaces, - and _.", param_hint="--name")
    try:
        system = prompt_file.read_text("utf-8-sig") if prompt_file else None
    except UnicodeDecodeError:
        raise SubconError(f"{prompt_file} is not UTF-8 text. Save it as UTF-8.") from None
    settings = valid_settings()
    agent, news = create_agent(settings, name=name, model=model, system=system, web=web)
    link = web_link(letta_agent(settings, agent.id))
    if as_json:
        show_json(agent._asdict() | {"web": link})
    else:
        click.echo(agent.id)
    say(f"Created {agent.name} on {agent.model}. Choose it with `subcon agents use {agent.id}`.")
    for line in filter(None, (link, news)):
        say(line)


@command.command()
@json_option
def models(as_json: bool) -> None:
    """List the Letta server's models. Choose one with `subcon config set model HANDLE`.

    \b
    Example:
      subcon agents models
    """
    from subcon.core.letta.setup import connect

    listed = connect(valid_settings()).models()
    if as_json:
        show_json([model._asdict() for model in listed])
    else:
        rows = [(handle, window, "yes" * own_key) for handle, window, own_key in listed]
        show_table(("handle", "context window", "your key"), rows)


@command.command()
@click.argument("label", required=False)
@click.option("--edit", metavar="LABEL", help="Open a block in $EDITOR.")
@click.option("--undo", metavar="LABEL", help="Take back a block's last edit (claude agent).")
@json_option
def memory(label: str | None, edit: str | None, undo: str | None, as_json: bool) -> None:
    """Show the agent's memory blocks, or one of them, or change one.

    \b
    Example:
      subcon agents memory
      subcon agents memory --edit user_preferences
    """
    from subcon.core.services.agent_memory import edit_memory, read_memory, undo_memory

    if edit and undo:
        raise click.UsageError("Give --edit or --undo, not both.")
    _announce_default()
    with opened() as workspace:
        if edit:
            is_changed = edit_memory(workspace, chosen_project(), edit, click.edit)
            say(f"Saved {edit}." if is_changed else f"{edit} is unchanged.")
            return
        blocks = (
            [undo_memory(workspace, chosen_project(), undo)]
            if undo
            else read_memory(workspace, chosen_project(), label)
        )
    if as_json:
        show_json([block._asdict() for block in blocks])
    else:
        shown = (
            f"{styled(name, 'bold')}\n{clean(value).strip() or '(empty)'}" for name, value in blocks
        )
        click.echo("\n\n".join(shown))


@command.command("ask")
@click.argument("text", nargs=-1, required=True)
@json_option
def ask_command(text: tuple[str, ...], as_json: bool) -> None:
    """Put a question to the agent. It costs one turn.

    \b
    Example:
      subcon agents ask "what is still open in this project?"
    """
    from subcon.core.services.ask import ask

    if not "".join(text).strip():
        raise click.BadParameter("give a question.", param_hint="TEXT")
    _announce_default()
    with opened() as workspace:
        replies = ask(workspace, chosen_project(), " ".join(text))
    if as_json:
        show_json({"replies": replies})
    elif replies:
        click.echo(wrapped("\n\n".join(replies)))
    else:
        say("The agent said nothing.")
