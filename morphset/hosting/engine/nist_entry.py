"""Runs a submission for NIST's MORPH interface. It is copied into the entry's folder, and runs in the sandbox.

A library of interface version 2 is initialised once, when this file is loaded, as NIST's own driver does before it
forks. Any other needs that driver beside it, which is then started for each attempt.
"""

import ctypes
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
_LABEL_NAMES = ("Unknown", "NonScanned", "Scanned")
"""In the order of FRVT::ImageLabel's values."""
_NOT_IMPLEMENTED = 16
_DRIVER_NOT_IMPLEMENTED = 2
_KNOWN_VERSIONS = {"_ZN10FRVT_MORPH17API_MAJOR_VERSIONE": 2, "_ZN4FRVT26FRVT_STRUCTS_MAJOR_VERSIONE": 1}
_GET_IMPLEMENTATION = "_ZN10FRVT_MORPH9Interface17getImplementationEv"
_INITIALIZE, _DETECT_MORPH, _DETECT_MORPH_DIFFERENTIALLY = 2, 3, 4
"""Places in the table of FRVT_MORPH::Interface's virtual functions, whose first two are its destructors."""


class SubmissionError(Exception):
    pass


class _Returned(ctypes.Structure):
    """Room for a C++ object that a function returns. It is large, so it is passed through memory as those are."""

    _fields_ = [("first_field", ctypes.c_uint64), ("rest", ctypes.c_char * 120)]


class _Image(ctypes.Structure):
    """FRVT::Image. Its shared pointer has no owner, so the library never frees our pixels."""

    _fields_ = [
        ("width", ctypes.c_uint16),
        ("height", ctypes.c_uint16),
        ("depth", ctypes.c_uint8),
        ("data", ctypes.c_void_p),
        ("owner", ctypes.c_void_p),
        ("description", ctypes.c_int),
    ]


class _String(ctypes.Structure):
    """A std::string that both of GCC's layouts can read. The older one keeps its sizes in front of the letters."""

    _fields_ = [
        ("pointer", ctypes.c_void_p),
        ("length", ctypes.c_size_t),
        ("older_length", ctypes.c_size_t),
        ("older_capacity", ctypes.c_size_t),
        ("older_references", ctypes.c_size_t),
        ("letters", ctypes.c_char * 256),
    ]

    def __init__(self, text: bytes) -> None:
        super().__init__(None, len(text), len(text), len(text), 1, text)
        self.pointer = ctypes.addressof(self) + _String.letters.offset


class _Library:
    def __init__(self, library: ctypes.CDLL) -> None:
        get_implementation = library[_GET_IMPLEMENTATION]
        get_implementation.restype = _Returned
        self._implementation = get_implementation().first_field
        self._settings = _String(bytes(HERE / "config")), _String(b"")
        if code := self._call(_INITIALIZE, *self._settings):
            raise SubmissionError(f"the library's initialize() has the return code {code}")

    def detect(self, images: list[Any], label: int) -> tuple[int, float]:
        """The return code and the score."""
        pixels = [ctypes.create_string_buffer(image.tobytes()) for image in images]
        suspect, *probe = [
            _Image(image.shape[1], image.shape[0], 24, ctypes.addressof(data))
            for image, data in zip(images, pixels, strict=True)
        ]
        is_morph = ctypes.c_bool()
        score = ctypes.c_double(-1)
        if probe:
            unknown_age_difference = ctypes.c_int(-1)
            arguments = suspect, ctypes.c_int(label), probe[0], is_morph, score, unknown_age_difference
            return self._call(_DETECT_MORPH_DIFFERENTIALLY, *arguments), score.value
        return self._call(_DETECT_MORPH, suspect, ctypes.c_int(label), is_morph, score), score.value

    def _call(self, place: int, *references: Any) -> int:
        """The code of the FRVT::ReturnStatus."""
        functions = ctypes.cast(self._implementation, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
        function = ctypes.CFUNCTYPE(_Returned, *[ctypes.c_void_p] * (1 + len(references)))(functions[place])
        status = function(self._implementation, *map(ctypes.byref, references))
        return ctypes.c_int.from_buffer(status).value


class _Driver:
    def detect(self, images: list[Any], label: int) -> tuple[int, float]:
        """The return code and the score. The driver reads a list of PPM files, and writes a log with a header."""
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, name) for name in ("image.ppm", "probe.ppm")[: len(images)]]
            for file, image in zip(files, images, strict=True):
                file.write_bytes(f"P6\n{image.shape[1]} {image.shape[0]}\n255\n".encode() + image.tobytes())
            Path(folder, "list.txt").write_text(" ".join(map(str, files)) + "\n")
            options = ["-c", "config", "-o", folder, "-h", "attempt", "-i", f"{folder}/list.txt", "-t", "1"]
            status = subprocess.run(["bin/validate_morph", _action(label, len(images)), *options], cwd=HERE).returncode
            if status == _DRIVER_NOT_IMPLEMENTED:
                return _NOT_IMPLEMENTED, -1
            if status:
                raise SubmissionError(f"the driver ended with exit status {status if status > 0 else 128 - status}")
            lines = [line.split() for line in Path(folder, "attempt.log.0").read_text().strip().splitlines()]
        row = dict(zip(lines[0], lines[1], strict=False)) if len(lines) == 2 else {}
        if "score" not in row or "returnCode" not in row:
            raise SubmissionError("the driver's log does not hold a header and one line with score and returnCode")
        return int(row["returnCode"]), float(row["score"])


def _action(label: int, images: int) -> str:
    return f"detect{_LABEL_NAMES[label]}Morph{'WithProbeImg' if images == 2 else ''}"


def _is_of_a_known_version(library: ctypes.CDLL) -> bool:
    if not all(hasattr(library, symbol) for symbol in (*_KNOWN_VERSIONS, _GET_IMPLEMENTATION)):
        return False
    return all(ctypes.c_uint16.in_dll(library, name).value == known for name, known in _KNOWN_VERSIONS.items())


def _open(libraries: list[str], has_driver: bool) -> _Library | _Driver:
    cause = "is not built for version 2 of NIST's MORPH interface"
    try:
        for name in libraries:
            library = ctypes.CDLL(str(HERE / name), ctypes.RTLD_GLOBAL)
            if _is_of_a_known_version(library):
                return _Library(library)
    except OSError as error:
        cause = f"cannot be loaded ({error})"
    if not has_driver:
        raise SubmissionError(f"the library {cause}. Pack NIST's driver beside it, as bin/validate_morph")
    return _Driver()


_SETTINGS = json.loads(Path(__file__).with_suffix(".json").read_text())
_SUBMISSION = _open(_SETTINGS["libraries"], _SETTINGS["has_driver"])


def score(*images: Any) -> float:
    for label in _SETTINGS["labels"]:
        code, value = _SUBMISSION.detect(list(images), label)
        if code == 0:
            return value
        if code != _NOT_IMPLEMENTED:
            raise SubmissionError(f"the library's return code is {code}")
    actions = [_action(label, len(images)) for label in _SETTINGS["labels"]]
    raise SubmissionError(f"the library does not implement {' or '.join(actions)}")
