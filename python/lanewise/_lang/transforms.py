"""Transforms of homogeneous 3-D points, as 4x4 matrices."""

from __future__ import annotations

from typing import Any

from lanewise._lang.matrix import Matrix
from lanewise._lang.ops import cos, sin
from lanewise._lang.roles import library


@library
def translate(dx: Any, dy: Any, dz: Any) -> Any:
    """Return the matrix that moves a point, whose last column is the displacement."""
    return Matrix([[1.0, 0, 0, dx], [0, 1, 0, dy], [0, 0, 1, dz], [0, 0, 0, 1]])


@library
def scale(sx: Any, sy: Any, sz: Any) -> Any:
    """Return the matrix that stretches each axis."""
    return Matrix([[sx, 0, 0, 0], [0, sy, 0, 0], [0, 0, sz, 0], [0, 0, 0, 1.0]])


@library
def rot_by_axis(axis: Any, ang: Any) -> Any:
    """Return the transpose of the right-handed rotation about an axis of any length."""
    c, s = cos(ang), sin(ang)
    x, y, z = unit = axis.normalized()
    turn = Matrix([[c, s * z, -s * y], [-s * z, c, s * x], [s * y, -s * x, c]])
    return _homogeneous(turn + (1 - c) * unit.outer_product(unit))


@library
def rot_yaw_pitch_roll(yaw: Any, pitch: Any, roll: Any) -> Any:
    """Return the transpose of `Ry(yaw) @ Rx(pitch) @ Rz(roll)`, each a right-handed rotation."""
    about_y = Matrix([[cos(yaw), 0, sin(yaw)], [0, 1, 0], [-sin(yaw), 0, cos(yaw)]])
    about_x = Matrix([[1, 0, 0], [0, cos(pitch), -sin(pitch)], [0, sin(pitch), cos(pitch)]])
    about_z = Matrix([[cos(roll), -sin(roll), 0], [sin(roll), cos(roll), 0], [0, 0, 1]])
    return _homogeneous((about_y @ about_x @ about_z).transpose())


@library
def rotation3d(ang_x: Any, ang_y: Any, ang_z: Any) -> Any:
    """Return `rot_yaw_pitch_roll(ang_z, ang_x, ang_y)`."""
    return rot_yaw_pitch_roll(ang_z, ang_x, ang_y)


@library
def _homogeneous(m: Any) -> Any:
    return Matrix([*[[*m[i, :], 0] for i in range(3)], [0, 0, 0, 1]])
