"""Public catalogues of CPU and GPU counters. They hold definitions and no results."""

from benchbook.formats.catalogues import arm_data, arm_telemetry, mali, perf

FORMATS = (*arm_telemetry.FORMATS, *arm_data.FORMATS, *perf.FORMATS, *mali.FORMATS)
