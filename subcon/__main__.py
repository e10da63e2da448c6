"""The entry point. A hook call goes to `hooks`, and never pays for what the terminal needs."""

import atexit
import gc
import sys


def main() -> None:
    from subcon.hooks.entry import run_if_hook

    run_if_hook(sys.argv[1:])
    # Little that subcon makes is cyclic, and looking for it, also at exit, is a tenth of a run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # httpx would load its own command line, and so click, rich and pygments, for nothing.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    if sys.argv[1:2] == ["--worker"]:
        from subcon.core.services.worker import work

        work(*sys.argv[2:])
    else:
        from subcon.cli.main import run

        run()


if __name__ == "__main__":
    if not __package__:
        # Hooks run this file by its path and skip `site`, which nothing they import depends on.
        sys.path.append(__file__[: -len("/subcon/__main__.py")])
    main()
