"""Against files in the kernel's layout, with invented figures."""

from pathlib import Path

import pytest

from benchbook.profiling import MaliCounter, MeasurementWarning, Profiler, UnavailableError


@pytest.fixture
def gpu(write):
    """Bind a driver, and give the function that writes a descriptor's file."""

    def gpu(driver, engines, profiling=1):
        write(f"root/sys/bus/platform/drivers/{driver}/fb000000.gpu/profiling", f"{profiling}\n")
        write("root/proc/self/fdinfo/0", "pos:\t0\nflags:\t02\n")

        def handle(descriptor, client, busy):
            lines = ["pos:\t0", f"drm-driver:\t{driver}", f"drm-client-id:\t{client}"]
            for engine in engines:
                lines += [
                    f"drm-engine-{engine}:\t{busy} ns",
                    f"drm-cycles-{engine}:\t{busy // 2}",
                    f"drm-curfreq-{engine}:\t500000000 Hz",
                ]
            lines += ["drm-total-memory:\t3 MiB", "drm-resident-memory:\t16 KiB"]
            write(f"root/proc/self/fdinfo/{descriptor}", "\n".join(lines) + "\n")

        return handle

    return gpu


@pytest.mark.parametrize(
    ("driver", "engines"), [("panfrost", ["fragment", "vertex-tiler"]), ("panthor", ["panthor"])]
)
def test_each_handle_counts_once(book, gpu, driver, engines):
    handle = gpu(driver, engines)
    handle(5, client=14, busy=1_000_000)
    with Profiler(MaliCounter(root="root")) as profiler:
        handle(5, client=14, busy=3_000_000)
        handle(6, client=14, busy=3_000_000)
        handle(7, client=15, busy=500_000)
    profiler.submit(book, "a")
    figures = {"engine": (0.0025, "s"), "cycles": (1_250_000, "cycles"), "curfreq": (5e8, "Hz")}
    assert {row.counter: (row.value, row.unit) for row in book.measurements()} == {
        "drm-total-memory": (6 * 2**20, "B"),
        "drm-resident-memory": (32 * 2**10, "B"),
        **{f"drm-{kind}-{engine}": each for engine in engines for kind, each in figures.items()},
    }
    assert all(counter.description for counter in book.counters())


@pytest.mark.parametrize(
    ("engines", "change", "cause"),
    [
        (["panthor"], lambda handle: handle(5, 14, 10), "went backwards"),
        (["panthor"], lambda _: Path("root/proc/self/fdinfo/5").unlink(), "keep the GPU open"),
        ([], lambda _: None, "echo 3"),
    ],
)
def test_a_doubtful_sample_is_left_out(gpu, engines, change, cause):
    handle = gpu("panthor", engines)
    handle(5, 14, 1000)
    with pytest.warns(MeasurementWarning, match=cause), Profiler(MaliCounter(root="root")) as p:
        change(handle)
    assert p.measurements() == {}


def test_it_says_why_it_cannot_work(gpu, write):
    with pytest.raises(UnavailableError, match="no Mali GPU"):
        MaliCounter(root="root")
    write("root/dev/mali0", "")
    with pytest.raises(UnavailableError, match="kbase"):
        MaliCounter(root="root")
    gpu("panfrost", [], profiling=0)
    with pytest.raises(UnavailableError, match=r"echo 1 .*panfrost/\*\.gpu/profiling"):
        MaliCounter(root="root")
