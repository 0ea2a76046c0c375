"""A script that runs its arguments as a command, once for each line on stdin.

On Linux, a process's peak memory starts at its parent's. benchbook is large, so it spawns commands
from this script, which imports almost nothing.
"""

import os
import signal
import sys


def run(command: list[str]) -> str:
    """Run the command. Return `ran EXIT_CODE RUSAGE...`, or `refused ERRNO` if it cannot start."""
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1)]
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    try:
        pid = os.posix_spawnp(
            command[0], command, os.environ, file_actions=quiet, setsigdef=ignored_by_python
        )
    except OSError as error:
        return f"refused {error.errno}"
    _, status, usage = os.wait4(pid, 0)
    return " ".join(map(str, ["ran", os.waitstatus_to_exitcode(status), *usage]))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.write(1, b"ready\n")
    for _ in sys.stdin:
        os.write(1, f"{run(sys.argv[1:])}\n".encode())
