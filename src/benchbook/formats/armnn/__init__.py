"""Arm NN: the event profiler's JSON and tables, timings in its log, and its counter stream."""

from benchbook.formats.armnn import capture, log
from benchbook.readers import Format

FORMATS = (
    Format("armnn-json", log.has_json, log.read),
    # A fallback, because the delegate logs into other tools' output, whose results take priority.
    Format("armnn-text", log.has_text, log.read, fallback=True),
    Format("armnn-capture", capture.recognises, capture.read),
)
