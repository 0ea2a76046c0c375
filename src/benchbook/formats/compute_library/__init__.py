"""Arm Compute Library: its test framework's logs, from release 17.09 on, and its trace points."""

from benchbook.formats.compute_library import json_log, pretty_log, trace_log
from benchbook.readers import Format

FORMATS = (
    Format("acl-json", json_log.recognises, json_log.read),
    Format("acl-pretty", pretty_log.recognises, pretty_log.read),
    Format("acl-trace", trace_log.recognises, trace_log.read),
)
