"""The back ends that `lw.init` can be asked for."""

from __future__ import annotations

import enum
import platform
from collections.abc import Sequence

from lanewise import _core


class Arch(enum.Enum):
    """A kind of processor, or an API for one. Kernels run on the host's CPU and on CUDA."""

    x64 = enum.auto()
    arm64 = enum.auto()
    cuda = enum.auto()
    vulkan = enum.auto()
    metal = enum.auto()
    amdgpu = enum.auto()
    opengl = enum.auto()
    gles = enum.auto()
    dx11 = enum.auto()
    dx12 = enum.auto()
    python = enum.auto()

    def __repr__(self) -> str:
        return f"Arch.{self.name}"


x64 = x86_64 = Arch.x64
arm64 = Arch.arm64
cuda = Arch.cuda
vulkan = Arch.vulkan
metal = Arch.metal
amdgpu = Arch.amdgpu
opengl = Arch.opengl
gles = Arch.gles
dx11 = Arch.dx11
dx12 = Arch.dx12
python = Arch.python

cpu = arm64 if platform.machine() in ("aarch64", "arm64") else x64
gpu = [cuda, metal, vulkan, opengl, dx11, dx12, gles, amdgpu]

_BY_NAME: dict[str, list[Arch]] = {arch.name: [arch] for arch in Arch}
_BY_NAME |= {"cpu": [cpu], "gpu": list(gpu), "x86_64": [x64]}


def is_usable(arch: Arch) -> bool:
    return not why_unusable(arch)


def why_unusable(arch: Arch) -> str:
    """Return an empty string if kernels can run on it here."""
    if arch is cuda:
        return _core.why_no_cuda()
    return "" if arch in (cpu, python) else "only lw.cpu and lw.cuda are supported so far"


def candidates(arch: Arch | Sequence[Arch] | None) -> list[Arch]:
    """Return the archs that the `arch` argument of `lw.init` asks for, best first."""
    if arch is None:
        return [cpu]
    archs = list(arch) if isinstance(arch, (list, tuple)) else [arch]
    if not archs or not all(isinstance(item, Arch) for item in archs):
        raise TypeError(f"arch must be an arch such as lw.cpu, or a list of them, not {arch!r}")
    return [Arch(item) for item in archs]


def named(variable: str, name: str) -> list[Arch]:
    """Return the archs that an environment variable asks for."""
    try:
        return _BY_NAME[name.lower()]
    except KeyError:
        raise ValueError(f"{variable}={name} is none of {', '.join(_BY_NAME)}") from None
