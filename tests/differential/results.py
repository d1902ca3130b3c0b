"""The programs' results as JSON, and how two of them are compared.

Integers, strings, shapes and dtypes must be equal. Floats may differ by a share of the largest
magnitude in their array, which depends on their type.
"""

import json
from pathlib import Path

import numpy as np

RECORDING = Path(__file__).with_name("quadrants.json")
TOLERANCES = {"float16": 2e-3, "float32": 1e-5, "float64": 1e-12}
DIGITS = {"float16": 4, "float32": 7, "float64": 15}


def encode(value):
    """Turn what a program returns into plain data. An array becomes {"dtype[shape]": values}."""
    if hasattr(value, "to_list"):  # Python's vectors have no definite dtype.
        return encode(value.to_list())
    if hasattr(value, "to_numpy"):
        return encode(value.to_numpy())
    if isinstance(value, np.ndarray):
        values = value.ravel().tolist()
        if digits := DIGITS.get(value.dtype.name):
            values = [float(f"{number:.{digits}g}") for number in values]
        return {f"{value.dtype.name}{list(value.shape)}": values}
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [encode(item) for item in value]
    if isinstance(value, np.generic):
        return encode(value.item())
    if isinstance(value, float):  # A program that needs more digits returns an array.
        return float(f"{value:.7g}")
    if value is None or isinstance(value, (int, str)):
        return value
    raise TypeError(f"a program cannot return {value!r}")


def _close(ours, theirs, tolerance):
    scale = np.abs(theirs, where=np.isfinite(theirs), out=np.zeros(np.shape(theirs))).max(initial=0)
    return np.allclose(ours, theirs, rtol=0, atol=tolerance * max(scale, 0.1), equal_nan=True)


def differences(ours, theirs, path="result"):
    """Yield a line for each place in which two encoded results disagree."""
    if isinstance(ours, dict) and isinstance(theirs, dict) and ours.keys() == theirs.keys():
        for key in ours:
            if tolerance := TOLERANCES.get(key.partition("[")[0]):
                if not _close(ours[key], theirs[key], tolerance):
                    yield f"{path}: {ours[key]}, but Quadrants gives {theirs[key]}"
            else:
                yield from differences(ours[key], theirs[key], f"{path}.{key}")
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, pair in enumerate(zip(ours, theirs)):
            yield from differences(*pair, f"{path}[{index}]")
    elif isinstance(ours, float) and isinstance(theirs, float):
        if not _close(ours, theirs, TOLERANCES["float32"]):
            yield f"{path}: {ours}, but Quadrants gives {theirs}"
    elif ours != theirs or isinstance(ours, float) != isinstance(theirs, float):
        yield f"{path}: {ours!r}, but Quadrants gives {theirs!r}"


def save(path, results):
    """Write one line for each program, so that a change shows which ones it touches."""
    compact = json.JSONEncoder(separators=(",", ":")).encode
    lines = [f"{compact(name)}:{compact(result)}" for name, result in sorted(results.items())]
    Path(path).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def load(path):
    return json.loads(Path(path).read_text())
