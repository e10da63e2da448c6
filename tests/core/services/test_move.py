"""The memory follows the project."""

import shutil

import pytest


def rename(user, name="store"):
    user.project = user.project.rename(user.folder / name)
    return user.project


@pytest.mark.parametrize("first", ["hook", "command"])
def test_a_renamed_repository_keeps_its_history(user, repository, first):
    session = user.past_session("Round VAT on each invoice line")
    session.use_tool("Edit", {"file_path": str(repository / "tax.py")})
    user.run("sync", "--all")
    unimported = user.past_session("giraffe")
    store = rename(user)
    if first == "hook":
        assert "Round VAT" in user.session().start().context
    assert "Changed: tax.py" in user.run("start-session").stdout

    user.run("sync", "--all")
    assert (user.found("VAT"), user.found("giraffe")) == ([session.name], [unimported.name])
    assert (user.status()["project"], user.status()["gone"]) == (str(store), [])


def test_it_keeps_its_choice_of_no_agent_from_the_first_turn(user, repository, fake):
    user.run("agents", "use", "--project", "none")
    rename(user)
    for _ in range(2):
        user.session().turn("zebra")
    assert (fake.requests, len(user.found("zebra"))) == ([], 2)


@pytest.mark.parametrize("is_replaced", [False, True])
def test_it_stays_excluded(user, repository, git, is_replaced):
    user.run("config", "set", "exclude", ".")
    rename(user)
    if is_replaced:
        git("init", cwd=user.new_project("shop"))
    for _ in range(2):
        user.session().turn("zebra")
        user.past_session("zebra")
        user.run("sync", "--all")
    assert b"zebra" not in user.stored_bytes()


def test_copies_clones_and_namesakes_are_never_merged_unasked(user, repository, git):
    user.session().turn("zebra")
    copy, clone = user.folder / "copy", user.folder / "clone"
    shutil.copytree(repository, copy)
    git("clone", repository, clone)
    for project in (copy, clone):
        user.session(project=project).turn("giraffe")
    shutil.rmtree(repository)
    namesake = user.new_project("other/shop")
    git("init", cwd=namesake)

    assert [user.found("zebra", cwd=project) for project in (copy, clone, namesake)] == [[]] * 3


def test_status_points_out_a_folder_that_is_gone_and_move_joins_it(user, fake):
    user.run("agents", "use", "--project", "none")
    session, old = user.session(), user.project
    session.turn("zebra")
    rename(user)
    assert (
        f"{old}. If one has moved: `subcon move OLD NEW`" in user.run("status", status=None).stdout
    )

    assert user.json("move", old, ".") == {"sessions": 1}
    assert (user.found("zebra"), user.json("agents", "show")["agent"]) == ([session.name], "none")
    assert "nothing under" in user.run("move", old, ".", status=1).stderr


def test_two_live_clones_that_are_joined_stay_joined(user, repository, git):
    clone = user.folder / "clone"
    git("clone", repository, clone)
    user.session(project=clone).turn("zebra")
    user.run("move", clone, repository)
    user.session(project=clone).turn("zebra")
    assert len(user.found("zebra")) == len(user.found("zebra", cwd=clone)) == 2


@pytest.mark.parametrize("removal", ["by git", "by hand", "never a worktree"])
def test_a_worktree_that_was_removed_before_the_import_belongs_to_its_repository(
    user, repository, git, removal
):
    if removal == "by git":
        git("worktree", "add", "../shop-vat")
        git("worktree", "remove", "../shop-vat")
    elif removal == "by hand":
        git("worktree", "add", "--detach", "../shop-vat")
        shutil.rmtree(user.folder / "shop-vat")
    user.add_reported("removed-worktree")
    user.run("sync", "--all")
    assert len(user.found("VAT")) == (removal != "never a worktree")


def test_the_top_of_a_bare_layout_and_its_worktrees_are_one_project(user, repository, git):
    box = user.new_project("box")
    git("clone", "--bare", repository, box / ".bare")
    (box / ".git").write_text("gitdir: ./.bare\n")
    git("worktree", "add", "one", cwd=box)
    user.add_reported("bare-layout")
    user.run("sync", "--all")
    assert len(user.found("VAT", cwd=box / "one")) == 1


@pytest.mark.parametrize("place", ["worktree", "inner worktree", "subfolder", "inner repository"])
def test_its_parts_stay_excluded_too(user, repository, git, place):
    folder = user.folder / "trees" / "x" if place == "worktree" else repository / "x"
    if place.endswith("worktree"):
        git("worktree", "add", folder)
    elif place == "inner repository":
        git("init", folder)
    else:
        folder.mkdir()
    user.session().turn("giraffe")
    user.run("config", "set", "exclude", folder if place == "subfolder" else ".")
    store = rename(user)
    for _ in range(2):  # before the move has been followed, and after
        user.session(project=folder if place == "worktree" else store / "x").turn("zebra")
        user.run("sessions")
    assert b"zebra" not in user.stored_bytes()


def test_a_new_folder_in_the_old_place_is_a_new_project(user, repository):
    user.session().turn("Round VAT on each invoice line")
    rename(user)
    user.run("sessions")
    assert "VAT" not in user.session(project=user.new_project("shop")).start().context


@pytest.mark.parametrize(("name", "branch"), [("docs", "main"), ("shop-api", "upgrade")])
def test_a_deleted_repository_is_no_worktree_of_its_neighbour(user, repository, git, name, branch):
    git("branch", "docs")
    git("branch", "upgrade")
    session = user.session(project=user.folder / name)
    session.write("user", "zebra", gitBranch=branch)
    user.run("sync", "--all")
    assert (user.found("zebra"), user.found("zebra", "--all-projects")) == ([], [session.name])


def test_forget_follows_a_move_first(user, repository):
    user.session().turn("zebra")
    rename(user)
    user.run("forget", "--project", ".", "--yes")
    assert b"zebra" not in user.stored_bytes()


def test_pins_move_by_themselves_and_are_not_doubled(user):
    old = user.new_project("old")
    for folder, fact in ((old, "Use pnpm"), (old, "Use tabs"), (user.project, "Use pnpm")):
        user.run("remember", fact, cwd=folder)
    user.run("move", old, ".")
    assert sorted(pin["text"] for pin in user.json("remember")) == ["Use pnpm", "Use tabs"]
    assert "no folder" in user.run("remember", "--project", "typo", "x", status=1).stderr
