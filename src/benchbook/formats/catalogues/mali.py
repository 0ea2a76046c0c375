"""The counter database of Mali and Immortalis GPUs, from ARM-software/libGPUCounters."""

import re
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from benchbook.definitions import (
    CounterDefinition,
    Definition,
    DeviceDefinition,
    ProfilerDefinition,
)
from benchbook.errors import ReadError
from benchbook.formats.catalogues.entries import described, worded_unit
from benchbook.readers import File, Format, xml_root
from benchbook.records import Better, Problem

_PROFILER = ProfilerDefinition(
    name="GPU counters",
    library="libGPUCounters",
    description=(
        "The hardware counters of Arm's Mali and Immortalis GPUs, and what is derived from them. "
        "The formulas expect each count summed over all shader cores or cache slices."
    ),
)
_TRENDS: dict[str, Better] = {"Higher better": "higher", "Lower better": "lower"}
_REFERENCE = re.compile(r"\{\{C::(\w+)(\.equation)?\}\}")
_CONSTANTS_FILES = ("Mali-CounterInfo-00a-Constants.xml", "Mali-CounterInfo-00-Constants.xml")
_PRODUCTS_FILE = "../Mali-ProductInfo.xml"


def recognises(file: File) -> bool:
    return file.has(r"<CounterInfoList[\s>]", r"<MachineName>")


def accompanies(file: File) -> bool:
    return file.has(r"<HardwareLayout\s+gpu=") or bool(
        re.fullmatch(r"Mali-(?:ProductInfo|ArchitectureInfo|Semantic\w+)\.(?:xml|yaml)", file.name)
    )


def read(file: File) -> Iterator[Definition | Problem]:
    infos = xml_root(file.text, "CounterInfoList").findall("CounterInfo")
    by_gpu = _by_gpu(infos)
    constants = _by_gpu(_constants(file))
    yield _PROFILER
    for device, gpu in _devices(file, list(by_gpu)).items():
        gpu_infos = by_gpu.get(gpu, [])
        equations = {
            _name(info): _text(info, "Equation") for info in constants.get(gpu, []) + gpu_infos
        }
        yield DeviceDefinition(name=device)
        yield from (_counter(info, device, equations) for info in gpu_infos)
    for info in infos:
        if not _gpus(info):
            yield Problem(f"{_name(info)!r} lists no GPU, and was left out")


def _by_gpu(infos: list[Element]) -> dict[str, list[Element]]:
    """Group the entries by GPU. A name can recur with another source, equation or text."""
    found: dict[str, list[Element]] = {}
    for info in infos:
        for gpu in _gpus(info):
            found.setdefault(gpu, []).append(info)
    return found


def _devices(file: File, gpus: list[str]) -> dict[str, str]:
    """Map each device to define to its database key. Several products can share a key."""
    if not (device := file.hints.device):
        return {gpu: gpu for gpu in gpus}
    keys = {_normalise(gpu): gpu for gpu in gpus} | {
        _normalise(name.text or ""): _text(product, "DatabaseKey")
        for product in _companion_elements(file, _PRODUCTS_FILE, "ProductInfo")
        for name in product.findall("Name")
    }
    if _normalise(device) not in keys:
        remedy = f"give one of {', '.join(gpus)} as the device, or none"
        raise ReadError(f"the file has no counters for {device!r}", remedy)
    return {device: keys[_normalise(device)]}


def _constants(file: File) -> list[Element]:
    """Load the constants that descriptions refer to, which are in a separate file."""
    names = _CONSTANTS_FILES if _REFERENCE.search(file.text) else ()
    return [info for name in names for info in _companion_elements(file, name, "CounterInfo")]


def _companion_elements(file: File, relative: str, tag: str) -> list[Element]:
    """Return the `tag` elements of a companion file, or [] if the file is missing."""
    try:
        other = file.companion(relative)
        return xml_root(other.text, f"{tag}List").findall(tag) if other else []
    except ReadError as error:
        cause = f"it refers to {relative}, which cannot be read ({error.cause})"
        raise ReadError(cause, "restore that file") from None


def _counter(info: Element, device: str, equations: Mapping[str, str]) -> CounterDefinition:
    def substituted(tag: str) -> str:
        return _REFERENCE.sub(
            lambda found: (found[2] and equations.get(found[1])) or found[1], info.findtext(tag, "")
        )

    sources = (each.text for tag in ("SourceName", "SourceAlias") for each in info.findall(tag))
    unit = worded_unit(_text(info, "Units"))
    return CounterDefinition(
        name=_name(info),
        profiler=_PROFILER.name,
        library=_PROFILER.library,
        device=device,
        description=described(substituted("ShortDescription"), substituted("LongDescription"))
        or None,
        category=_text(info, "GroupName") or None,
        aliases=tuple(name.strip() for name in sources if name and name.strip()) or None,
        better=_TRENDS.get(_text(info, "Trend")),
        unit=unit.base or None,
        multiplier=None if unit.times == unit.over else unit.to_base(1.0),
        formula=_text(info, "Equation") or None,
    )


def _name(info: Element) -> str:
    if not (name := _text(info, "MachineName")):
        raise ReadError("a CounterInfo has no MachineName", "correct that entry")
    return name


def _gpus(info: Element) -> list[str]:
    names = ((gpu.text or "").strip() for gpu in info.findall("SupportedGPUs/GPU"))
    return list(dict.fromkeys(filter(None, names)))


def _text(element: Element, tag: str) -> str:
    return " ".join(element.findtext(tag, "").split())


def _normalise(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


FORMATS = (Format("catalogue-mali", recognises, read, accompanies, origin="catalogue"),)
