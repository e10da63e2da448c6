def test_an_interrupted_import_is_finished_by_the_next_and_a_third_adds_nothing(user):
    for _ in range(4):
        user.past_session(*["word " * 20_000] * 16)
    user.run(
        "sync", "--all", env=user.killed_at("subcon.store.sessions", "save_progress", 3), status=-9
    )
    assert 0 < user.status()["messages"] < 64

    user.run("sync", "--all")
    assert user.status()["messages"] == 64
    assert user.json("sync", "--all")["messages"] == 0
