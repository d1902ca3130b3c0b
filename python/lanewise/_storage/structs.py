"""Fields and ndarrays of structs: a tree with an ordinary array for each member."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any, NoReturn

from lanewise import _core
from lanewise._lang import dtypes
from lanewise._lang.control import static
from lanewise._lang.roles import library, transparent
from lanewise._lang.struct import Record, Struct, StructType


class _Cell(MutableMapping[str, Any]):
    """The members of one element, which are read and written in place."""

    def __init__(self, arrays: Mapping[str, Any], index: Any) -> None:
        self._arrays = arrays
        self._index = index

    def __getitem__(self, name: str) -> Any:
        return self._arrays[name][self._index]

    def __setitem__(self, name: str, value: Any) -> None:
        self._arrays[name][self._index] = value

    def __delitem__(self, name: str) -> NoReturn:
        raise TypeError("a struct's members cannot be deleted")

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


class StructArray(Record):
    """What fields and ndarrays of structs share. Each member is an attribute, and an array."""

    _type: StructType

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name not in self._members:
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        return self._members[name]

    @property
    def shape(self) -> Any:
        """The extent of each axis."""
        return next(self._leaves()).shape

    @property
    def dtype(self) -> StructType:
        """The type of the elements."""
        return self._type

    @property
    def keys(self) -> list[str]:
        """The names of the members."""
        return list(self._members)

    @property
    def field_dict(self) -> dict[str, Any]:
        """The array of each member, by name."""
        return dict(self._members)

    @property
    def grad(self) -> Any:
        """The gradients of the members that have them, as an array of structs; None if none has."""
        return self._companions("grad")

    @property
    def dual(self) -> Any:
        """The same for their duals."""
        return self._companions("dual")

    def _companions(self, kind: str) -> Any:
        found = {name: getattr(array, kind) for name, array in self._members.items()}
        arrays = {name: array for name, array in found.items() if array is not None}
        if not arrays:
            return None
        types = {
            name: array._type if isinstance(array, StructArray) else self._type.members[name]
            for name, array in arrays.items()
        }
        return self._of(arrays, StructType(types))

    @transparent
    def get_member_field(self, name: str) -> Any:
        """Return the array of one member."""
        return self._members[name]

    def _leaves(self) -> Iterator[Any]:
        for member in self._members.values():
            yield from member._leaves() if isinstance(member, StructArray) else [member]

    def __getitem__(self, index: Any) -> Any:
        next(self._leaves())[index]  # A bad index is reported now, not at a later use.
        kept = index if _core.is_tracing() else copy.copy(index)
        return Struct._of(_Cell(self._members, kept), self._type)

    def __setitem__(self, index: Any, value: Any) -> None:
        for name, member in self._type.cast(value)._members.items():
            self._members[name][index] = member

    @library
    def fill(self, value: Any) -> None:
        """Set every element to a struct, or every scalar to a number."""
        for name, array in static(self._members.items()):
            array.fill(_part_of(value, name))

    def copy_from(self, other: StructArray) -> None:
        """Copy the elements of an array of the same shape and members."""
        if not isinstance(other, StructArray):
            raise TypeError(f"copy_from takes an array of structs, not {type(other).__name__}")
        self._each_from("copy_from", other)

    def to_numpy(self, *args: Any, **options: Any) -> dict[str, Any]:
        """Return a dict of what `to_numpy` gives for each member, with these options."""
        return {name: array.to_numpy(*args, **options) for name, array in self._members.items()}

    def to_torch(self, *args: Any, **options: Any) -> dict[str, Any]:
        """Return a dict of what `to_torch` gives for each member, with these options."""
        return {name: array.to_torch(*args, **options) for name, array in self._members.items()}

    def from_numpy(self, arrays: Mapping[str, Any], **options: Any) -> None:
        """Copy from a dict that has a NumPy array for each member."""
        self._each_from("from_numpy", arrays, **options)

    def from_torch(self, tensors: Mapping[str, Any], **options: Any) -> None:
        """Copy from a dict that has a tensor for each member."""
        self._each_from("from_torch", tensors, **options)

    def _each_from(self, method: str, sources: Any, **options: Any) -> None:
        # A source may be refused, or be a view of another member, so all are read before any write.
        staged = self._type.ndarray(self.shape)
        staged._assign(method, sources, **options)
        self._assign("copy_from", staged)

    def _assign(self, method: str, sources: Any, **options: Any) -> None:
        if method == "copy_from" and isinstance(sources, StructArray):
            sources = sources._members
        if not isinstance(sources, Mapping):
            raise TypeError(f"{method} takes a dict of the members, not {type(sources).__name__}")
        if missing := [name for name in self._members if name not in sources]:
            raise ValueError(f"{method} got nothing for the member '{missing[0]}' of {self!r}")
        for name, array in self._members.items():
            if isinstance(array, StructArray):
                array._assign(method, sources[name], **options)
            else:
                getattr(array, method)(sources[name], **options)

    def to_dlpack(self, *args: Any, **options: Any) -> NoReturn:
        """Raise `BufferError`: only a member can be exported."""
        raise BufferError("an array of structs cannot be exported whole; export each member")

    __dlpack__ = __dlpack_device__ = to_dlpack

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("an array of structs is not one NumPy array; to_numpy() gives a dict")

    def __iter__(self) -> NoReturn:
        raise TypeError("only a kernel can loop over an array; in Python, loop over its indices")

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self!r} cannot be pickled or copied this way; use to_numpy or copy_from")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of shape {self.shape}: {self._type!r}>"


@transparent
def _part_of(value: Any, name: str) -> Any:
    return value[name] if isinstance(value, (Struct, Mapping)) else value


class StructField(StructArray):
    """A field of structs. `s.mass` is a field too, and `s.mass[i]` is `s[i].mass`."""

    # These are not methods, so that a member may be called `length` or `parent`.
    def __getattr__(self, name: str) -> Any:
        if name in ("parent", "snode") and name not in self._members:
            return getattr(next(self._leaves()), name)
        if name in ("append", "deactivate", "length") and name not in self._members:
            from lanewise._storage.sparse import only_list

            if next(self._leaves())._is_sparse:
                return getattr(only_list(self), name)
        return super().__getattr__(name)


class StructNdarray(StructArray):
    """An ndarray of structs. `s.mass` is an ndarray too, and `s.mass[i]` is `s[i].mass`."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        twin = memo[id(self)] = self._type.ndarray(self.shape)
        twin.copy_from(self)
        return twin


def allocate(
    kind: type[StructArray],
    element: StructType,
    make: Callable[[Any, bool], Any],
    *,
    interleave: bool,
) -> Any:
    """Return an array of structs, given a function that makes the array of a member.

    That takes the member's type, and whether it holds floats, since only those have derivatives.
    """

    def leaf(member: Any) -> Any:
        return make(member, getattr(member, "dtype", member) in dtypes.FLOATS)

    def tree(struct_type: StructType) -> Any:
        members = {name: struct_type._member_type(name) for name in struct_type.members}
        arrays = {k: tree(t) if isinstance(t, StructType) else leaf(t) for k, t in members.items()}
        return kind._of(arrays, struct_type)

    result = tree(element)
    if interleave:
        _core.interleave(list(result._leaves()))
    return result
