"""Point clouds and meshes as PLY files."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from lanewise._errors import LanewiseWarning
from lanewise._pictures.images import FilePath, read_indices, values_of
from lanewise._storage.exporter import NumpyArray

_TYPES = dict(
    zip("char uchar short ushort int uint float double".split(), "i1 u1 i2 u2 i4 u4 f4 f8".split())
)
_CORNERS = {"tri": 3, "quad": 4}


class _Element:
    """The vertices or the faces: a table with a column for each property."""

    def __init__(self, name: str, count: int) -> None:
        self.name, self.count = name, count
        self.columns: dict[str, tuple[str, NumpyArray]] = {}
        """Each property's type as the header spells it, and its values."""

    def add(self, key: str, data_type: str, data: Any) -> None:
        if data_type not in _TYPES:
            message = f"{key} is left out: data_type is one of {list(_TYPES)}, not {data_type!r}"
            warnings.warn(message, LanewiseWarning, stacklevel=3)
            return
        values = values_of(data).astype(f"<{_TYPES[data_type]}")
        if values.size == self.count:
            self.columns[key] = data_type, values.reshape(self.count)
        elif values.ndim == 2 and len(values) == self.count:
            for k, column in enumerate(values.T, 1):
                self.columns[f"{key}_{k}"] = data_type, column
        else:
            raise ValueError(
                f"{key} needs a value for each {self.name}, {self.count} in all, "
                f"but its shape is {values.shape}"
            )

    def header(self) -> list[str]:
        properties = [f"property {kind} {key}" for key, (kind, _) in self.columns.items()]
        return [f"element {self.name} {self.count}", *properties]

    def table(self) -> NumpyArray:
        columns: list[NumpyArray] = []
        for _, values in self.columns.values():
            is_list = values.ndim == 2
            columns += (
                [np.full(self.count, values.shape[1], "u1"), *values.T] if is_list else [values]
            )
        return np.rec.fromarrays(columns)


class PLYWriter:
    """Gathers the properties of vertices and faces, and writes them as a PLY file.

    Each property is a field or an array, with a value for each vertex or face.

    Args:
        num_vertices: How many vertices there are.
        num_faces: How many faces there are.
        face_type: ``"tri"`` or ``"quad"``.
        comment: Goes into the header.
    """

    def __init__(
        self,
        num_vertices: int,
        num_faces: int = 0,
        face_type: str = "tri",
        comment: str = "created by Lanewise",
    ) -> None:
        if face_type not in _CORNERS:
            raise ValueError(f'face_type is "tri" or "quad", not {face_type!r}')
        if min(num_vertices, num_faces) < 0:
            raise ValueError("the numbers of vertices and faces cannot be negative")
        self._vertices, self._faces = _Element("vertex", num_vertices), _Element("face", num_faces)
        self._corners, self._comment = _CORNERS[face_type], comment

    def add_vertex_channel(self, key: str, data_type: str, data: Any) -> None:
        """Add a property of a PLY type such as ``"float"``. Vectors give ``key_1``, ``key_2``…"""
        self._vertices.add(key, data_type, data)

    def add_vertex_pos(self, x: Any, y: Any, z: Any) -> None:
        """Add the positions, which every file needs."""
        self._add_floats(x=x, y=y, z=z)

    def add_vertex_normal(self, nx: Any, ny: Any, nz: Any) -> None:
        """Add normals."""
        self._add_floats(nx=nx, ny=ny, nz=nz)

    def add_vertex_vel(self, vx: Any, vy: Any, vz: Any) -> None:
        """Add velocities."""
        self._add_floats(vx=vx, vy=vy, vz=vz)

    def add_vertex_color(self, r: Any, g: Any, b: Any) -> None:
        """Add colours, from 0 to 1."""
        self._add_floats(red=r, green=g, blue=b)

    def add_vertex_alpha(self, alpha: Any) -> None:
        """Add opacities, from 0 to 1."""
        self._add_floats(Alpha=alpha)

    def add_vertex_rgba(self, r: Any, g: Any, b: Any, a: Any) -> None:
        """Add colours and opacities."""
        self._add_floats(red=r, green=g, blue=b, Alpha=a)

    def add_vertex_id(self) -> None:
        """Number the vertices."""
        self._vertices.add("id", "int", np.arange(self._vertices.count))

    def add_vertex_piece(self, piece: Any) -> None:
        """Add the number of the piece that each vertex belongs to."""
        self._vertices.add("piece", "int", piece)

    def add_faces(self, indices: Any) -> None:
        """Add the vertices of each face in turn."""
        faces = self._faces
        picks = read_indices("indices", indices, self._vertices.count).astype("<i4")
        if picks.size != faces.count * self._corners:
            raise ValueError(f"expected {faces.count * self._corners} indices, not {picks.size}")
        faces.columns["vertex_indices"] = "list uchar int", picks.reshape(-1, self._corners)

    def add_face_channel(self, key: str, data_type: str, data: Any) -> None:
        """Like `add_vertex_channel`, for faces."""
        self._faces.add(key, data_type, data)

    def add_face_id(self) -> None:
        """Number the faces."""
        self._faces.add("id", "int", np.arange(self._faces.count))

    def add_face_piece(self, piece: Any) -> None:
        """Add the number of the piece that each face belongs to."""
        self._faces.add("piece", "int", piece)

    def export(self, path: FilePath) -> None:
        """Write a binary file."""
        self._write(path, "binary_little_endian")

    def export_ascii(self, path: FilePath) -> None:
        """Write a text file."""
        self._write(path, "ascii")

    def export_frame(self, series_num: int, path: FilePath) -> None:
        """Write a binary file of a series: ``a.ply`` becomes ``a_000007.ply``."""
        self.export(_numbered(path, series_num))

    def export_frame_ascii(self, series_num: int, path: FilePath) -> None:
        """Write a text file of a series."""
        self.export_ascii(_numbered(path, series_num))

    def _add_floats(self, **columns: Any) -> None:
        for key, data in columns.items():
            self._vertices.add(key, "float", data)

    def _write(self, path: FilePath, encoding: str) -> None:
        if not set("xyz") <= set(self._vertices.columns):
            raise ValueError("the vertices have no positions; call add_vertex_pos first")
        if self._faces.count and "vertex_indices" not in self._faces.columns:
            raise ValueError("the faces have no vertices; call add_faces first")
        elements = [self._vertices, self._faces] if self._faces.count else [self._vertices]
        header = ["ply", f"format {encoding} 1.0"]
        header += [f"comment {line}" for line in self._comment.splitlines()]
        header += [line for element in elements for line in element.header()]
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with open(path, "wb") as file:
            file.write("\n".join([*header, "end_header", ""]).encode())
            for element in elements:
                if encoding == "ascii":
                    np.savetxt(file, element.table(), "%s")
                else:
                    file.write(element.table().tobytes())


def _numbered(path: FilePath, number: int) -> str:
    return f"{str(path).removesuffix('.ply')}_{number:06d}.ply"
