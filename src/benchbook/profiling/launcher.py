"""A script that runs its arguments as a command, once for each line that it is sent.

Linux starts a process's peak memory at that of the process that spawned it. benchbook is large, so
it leaves the spawning to this script, which imports next to nothing.
"""

import os
import signal
import sys


def run(command: list[str]) -> str:
    """`ran`, the exit code and the resource usage; or `refused` and the system's error number."""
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
