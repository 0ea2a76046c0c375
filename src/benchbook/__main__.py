"""The command as a process of its own, which can leave its tidying up to the system."""

import atexit
import gc

from benchbook.workers import collect_seldom


def run() -> None:
    collect_seldom()
    # Python would search every object for garbage as it ends, which can take half a second.
    atexit.register(gc.freeze)
    from benchbook.cli import main

    main(prog_name="benchbook")


if __name__ == "__main__":
    run()
