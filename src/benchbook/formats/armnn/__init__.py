"""Arm NN: the event profiler's JSON and tables, timings in its log, and its counter stream."""

from benchbook.formats.armnn import capture, log
from benchbook.readers import Format

FORMATS = (
    Format("armnn-json", log.has_json, log.read),
    # The delegate logs into the output of other tools, whose own results come first.
    Format("armnn-text", log.has_text, log.read, fallback=True),
    Format("armnn-capture", capture.recognises, capture.read),
)
