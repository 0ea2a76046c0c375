"""Score benchbook's detector and asv's on labelled series, and compare their CPU time.

Usage: python -m benchmarks.detection [SEED...]
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence

from benchbook import detect_changes
from benchmarks.figures import Figure, require, show
from benchmarks.make_series import make_series
from benchmarks.score import Score, Series, score

HELD_OUT_SEEDS = (101, 102, 103, 104, 105)
"""The detector was tuned on 1 to 6. Never tune on these."""

Detector = Callable[[list[list[float]]], list[list[int]]]


def compare_with_asv(seeds: Sequence[int]) -> Iterator[Figure]:
    series = [each for seed in seeds for each in _labelled(seed)]
    points = sum(len(each.values) for each in series)
    yield Figure("seeds", f"{', '.join(map(str, seeds))}: {points:,} points")

    ours, seconds = _measure(detect_changes, series)
    f1, alarms = ours.pooled.f1, ours.false_alarms_per_1000 or 0
    yield Figure("F1", f"{f1:.3f}", "at least 0.85", f1 >= 0.85)
    yield Figure("precision, recall", f"{ours.pooled.precision:.3f}, {ours.pooled.recall:.3f}")
    yield Figure("false alarms", f"{alarms:.2f} per 1,000 points", "at most 0.30", alarms <= 0.3)
    yield Figure("CPU", f"{seconds:.2f} s, {1e6 * seconds / points:.2f} us a point")

    theirs, reference = _measure(_asv_detector(), series)
    yield Figure("asv's F1", f"{theirs.pooled.f1:.3f}")
    yield Figure("asv's false alarms", f"{theirs.false_alarms_per_1000:.2f} per 1,000 points")
    yield Figure("asv's CPU", f"{reference:.2f} s")
    yield Figure.ratio(seconds, reference, 1 / 20)


def _labelled(seed: int) -> Iterator[Series]:
    for record in make_series(seed):
        yield Series(f"{seed}/{record['name']}", record["values"], record["labels"])


def _measure(detect: Detector, series: list[Series]) -> tuple[Score, float]:
    start = time.process_time()
    found = detect([each.values for each in series])
    seconds = time.process_time() - start
    return score(series, dict(zip((each.name for each in series), found, strict=True))), seconds


def _asv_detector() -> Detector:
    require("asv")
    from asv.step_detect import detect_steps

    return lambda series: [[piece[0] for piece in detect_steps(each)[1:]] for each in series]


def main() -> None:
    parser = argparse.ArgumentParser(description="Score benchbook's detector beside asv's.")
    parser.add_argument("seeds", metavar="SEED", type=int, nargs="*", default=HELD_OUT_SEEDS)
    show(compare_with_asv(parser.parse_args().seeds))


if __name__ == "__main__":
    main()
