"""The entry point of the command. Only here may benchbook change settings of the whole process."""

import atexit
import gc
import os
import sys


def run() -> None:
    """Tune the process for bulk work, then run the command line."""
    # Records hold no cycles, and by default Python searches them for some every 700 objects.
    gc.set_threshold(500_000)
    # Python would also search every object as it exits, which can take half a second.
    atexit.register(gc.freeze)
    if sys.platform == "linux":
        # A worker's search would write to its parent's objects, and so copy every page of them.
        os.register_at_fork(before=_trim_heap, after_in_child=gc.freeze)
    if sys.argv[1:2] in (["build"], ["check"], ["changes"], ["report"]):
        # NumPy's idle BLAS threads would rule out workers. Commands that start the user's
        # programs must not pass this on.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from benchbook.cli import main

    main(prog_name="benchbook")


def _trim_heap() -> None:
    """Give freed memory back to the system, or each worker would copy it in order to reuse it."""
    import ctypes

    # Only glibc keeps it, and has this function.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


if __name__ == "__main__":
    run()
