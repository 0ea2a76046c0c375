"""The facts about this machine that can explain a step in a history."""

import os
import platform
import re
from pathlib import Path


def machine_facts() -> dict[str, str]:
    facts = {
        "os": f"{platform.system()} {platform.release()}",
        "architecture": platform.machine(),
        "cpu": _cpu(),
        "cores": str(os.cpu_count() or ""),
        "board": _text("/proc/device-tree/model"),
        "governor": _text("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"),
    }
    return {name: fact for name, fact in facts.items() if fact}


def python_facts() -> dict[str, str]:
    return {"python": f"{platform.python_implementation()} {platform.python_version()}"}


def _cpu() -> str:
    """64-bit Arm kernels give no name, only each core's part number."""
    if not (text := _text("/proc/cpuinfo")):
        return platform.processor()
    names = re.findall(r"(?m)^model name\s*: (.+)", text)
    parts = [f"part {part}" for part in re.findall(r"(?m)^CPU part\s*: (.+)", text)]
    return ", ".join(dict.fromkeys(names or parts))


def _text(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace").strip("\0\n ")
    except OSError:
        return ""
