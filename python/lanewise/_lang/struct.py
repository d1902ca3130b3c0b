"""Structs and their types.

No IR type stands for a struct. In a kernel it is the same `Struct` as in Python, whose members
are runtime values, so a member that nothing uses costs nothing.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import ItemsView, Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

from lanewise import _core
from lanewise._errors import LanewiseSyntaxError
from lanewise._lang import dtypes
from lanewise._lang.dtypes import DType
from lanewise._lang.host_matrix import HostMatrix
from lanewise._lang.matrix import Matrix, MatrixType
from lanewise._lang.roles import intrinsic, replaces, transparent


class Record:
    """Named members, into which the front end looks: a struct, or an array of structs."""

    __slots__ = ("__weakref__", "_members", "_type")

    _members: MutableMapping[str, Any]
    _type: StructType | None

    @classmethod
    def _of(cls, members: MutableMapping[str, Any], struct_type: StructType | None) -> Any:
        record = object.__new__(cls)
        object.__setattr__(record, "_members", members)
        object.__setattr__(record, "_type", struct_type)
        return record


class Struct(Record):
    """A value with named members: scalars, vectors, matrices or other structs.

    It takes keywords or one dict, in which a list is a vector or matrix, and a dict a struct.

    Example:
        >>> lw.Struct(mass=2.0, tag={"id": 7}).tag.id
        7
    """

    __slots__ = ()

    def __init__(self, members: Mapping[str, Any] | None = None, /, **named: Any) -> None:
        given = _given_members(members, named)
        object.__setattr__(self, "_members", {name: _copy(given[name]) for name in given})
        object.__setattr__(self, "_type", None)

    @staticmethod
    def field(
        members: Mapping[str, Any],
        methods: Mapping[str, Any] | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        """Return a field of structs with these members. See `StructType.field` for the rest."""
        return StructType(members, methods).field(*args, **kwargs)

    @property
    def keys(self) -> list[str]:
        """The names of the members."""
        return list(self._members)

    @property
    def entries(self) -> MutableMapping[str, Any]:
        """The members, by name."""
        return self._members

    @property
    def items(self) -> ItemsView[str, Any]:
        """Each member's name and value."""
        return self._members.items()

    @transparent
    def to_dict(self) -> dict[str, Any]:
        """Return the members, with structs as dicts, and vectors and matrices as lists."""

        def plain(member: Any) -> Any:
            if isinstance(member, Struct):
                return member.to_dict()
            return member.to_list() if isinstance(member, HostMatrix) else member

        return {name: plain(member) for name, member in self._members.items()}

    def __getattribute__(self, name: str) -> Any:
        # A member hides an attribute of this class, so that any name is free for one.
        members = object.__getattribute__(self, "_members")
        return members[name] if name in members else object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        if self._type is None or name not in self._type.methods:
            raise AttributeError(f"the struct has no member '{name}': {', '.join(self._members)}")
        method = self._type.methods[name]
        return method.__get__(self, self._type) if hasattr(method, "__get__") else method

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._members:
            raise AttributeError(f"the struct has no member '{name}': {', '.join(self._members)}")
        if self._type is None:
            self._members[name] = _copy(value)
        elif _core.is_tracing() and type(self._members) is not dict:
            self._members[name] = value  # The array converts it.
        else:
            self._members[name] = (
                self._type(**{name: value})[name]
                if _core.is_tracing()
                else self._type._convert(name, value)
            )

    def __getitem__(self, name: str) -> Any:
        return self._members[name]

    __setitem__ = __setattr__

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._members.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return Struct._of, ({name: _copy(self[name]) for name in self._members}, self._type)

    def __repr__(self) -> str:
        return repr(Struct.to_dict(self))


def _given_members(members: Any, named: dict[str, Any]) -> Mapping[str, Any]:
    if members is None:
        return named
    if named or not isinstance(members, Mapping):
        raise LanewiseSyntaxError("lw.Struct takes either keywords or one dict")
    return members


def _copy(member: Any) -> Any:
    if isinstance(member, Struct):
        return Struct._of({name: _copy(member[name]) for name in member._members}, member._type)
    if isinstance(member, Mapping):
        return Struct(member)
    return Matrix(member) if isinstance(member, (list, tuple, HostMatrix)) else member


@replaces(Struct)
@intrinsic
def _untyped_struct(members: Any = None, /, **named: Any) -> Struct:
    return Struct(members, **named)


class StructType:
    """The type of a struct, as `lw.types.struct` and `lw.dataclass` give it.

    Calling one makes a value from members given by position or keyword. The rest are zero.
    """

    def __init__(
        self,
        members: Mapping[str, Any],
        methods: Mapping[str, Any] | None = None,
        name: str = "struct",
    ) -> None:
        if not members:
            raise TypeError("a struct needs at least one member")
        self.members = {key: self._check(key, given) for key, given in members.items()}
        self.methods = dict(methods or {})
        self.__name__ = name

    @staticmethod
    def _check(name: str, given: Any) -> Any:
        if isinstance(given, Mapping):
            return StructType(given)
        if isinstance(given, StructType):
            return given
        try:
            member = dtypes.resolve(given)
        except TypeError:
            member = None
        if member is None or (isinstance(member, MatrixType) and member.dtype is None):
            raise TypeError(
                f"the member '{name}' must be a scalar, a vector or matrix with a dtype, "
                f"or a struct, not {given!r}"
            )
        return given

    def _member_type(self, name: str) -> DType | MatrixType | StructType:
        given = self.members[name]
        return given if isinstance(given, StructType) else dtypes.resolve(given)

    def _has_members_of(self, other: StructType) -> bool:
        def match(a: Any, b: Any) -> bool:
            are_structs = isinstance(a, StructType) and isinstance(b, StructType)
            return a._has_members_of(b) if are_structs else bool(a == b)

        return self.members.keys() == other.members.keys() and all(
            match(self._member_type(name), other._member_type(name)) for name in self.members
        )

    def _convert(self, name: str, value: Any) -> Any:
        member = self._member_type(name)
        if isinstance(member, StructType):
            return member() if value is None else member.cast(value)
        if isinstance(member, DType):
            return (float if member in dtypes.FLOATS else int)(0 if value is None else value)
        return member(0 if value is None else value)

    @transparent
    def _bind(self, values: tuple[Any, ...], named: Mapping[str, Any]) -> dict[str, Any]:
        """Match a call's arguments to the members. One that is left out is None."""
        if len(values) > len(self.members):
            raise SyntaxError(f"{self!r} has {len(self.members)} members, not {len(values)}")
        given = dict(zip(self.members, values))
        for name, value in named.items():
            if name not in self.members:
                raise SyntaxError(f"{self!r} has no member '{name}'")
            if name in given:
                raise SyntaxError(f"the member '{name}' is given twice")
            given[name] = value
        return {name: given.get(name) for name in self.members}

    @intrinsic
    def _construct_struct(self, /, *values: Any, **named: Any) -> Any:
        given = self._bind(values, named)
        return Struct._of({name: self._convert(name, given[name]) for name in given}, self)

    __call__ = _construct_struct

    @intrinsic
    def _cast_struct(self, value: Any) -> Any:
        given = value._members if isinstance(value, Struct) else value
        if not isinstance(given, Mapping) or given.keys() != self.members.keys():
            raise TypeError(f"expected a struct with the members of {self!r}, got {value!r}")
        return self(**given)

    cast = _cast_struct

    def field(
        self,
        shape: Any = None,
        name: str = "",
        offset: Any = None,
        needs_grad: bool = False,
        needs_dual: bool = False,
        layout: Any = None,
        order: str | None = None,
    ) -> Any:
        """Return a field of this type. The arguments are those of `lw.field`.

        The members of each element lie together, unless `layout=lw.Layout.SOA`.
        """
        from lanewise import _storage

        layout = _storage.Layout.AOS if layout is None else layout
        return _storage.field(self, shape, order, name, offset, needs_grad, needs_dual, layout)

    def ndarray(self, shape: Any, needs_grad: bool = False) -> Any:
        """Return an ndarray of this type."""
        from lanewise import _storage

        return _storage.ndarray(self, shape, needs_grad)

    def __getattr__(self, name: str) -> Any:
        methods = vars(self).get("methods", {})
        if name not in methods:
            raise AttributeError(f"a struct type has no attribute '{name}'")
        method = methods[name]
        return method.__get__(None, self) if hasattr(method, "__get__") else method

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, Struct) and value._type is self

    def __repr__(self) -> str:
        members = ", ".join(f"{k}={self._member_type(k)}" for k in self.members)
        return f"{self.__name__}({members})"


def struct(**members: Any) -> StructType:
    """Return the type of structs with these members: scalars, vectors, matrices or structs.

    Example:
        >>> Ray = lw.types.struct(origin=lw.math.vec2, t=float)
        >>> Ray(t=2).to_dict()
        {'origin': [0.0, 0.0], 't': 2.0}
    """
    return StructType(members)


if TYPE_CHECKING:
    from lanewise._lang.typed import dataclass_transform
else:

    def dataclass_transform():
        return lambda decorator: decorator


@dataclass_transform()
def dataclass(cls: type) -> Any:
    """Make a struct type from a class's annotations. Its funcs get `self` by reference.

    Raises:
        LanewiseSyntaxError: If a member has a default value.
    """
    caller = sys._getframe(1)
    members: dict[str, Any] = {}
    methods: dict[str, Any] = {}
    for base in reversed(cls.__mro__[:-1]):
        scope = vars(sys.modules[base.__module__]) if base is not cls else caller.f_globals
        members |= inspect.get_annotations(
            base, globals=scope, locals=caller.f_locals, eval_str=True
        )
        methods |= {k: value for k, value in vars(base).items() if not k.startswith("__")}
    for name in members.keys() & methods.keys():
        raise LanewiseSyntaxError(f"the member '{name}' of {cls.__name__} cannot have a default")
    return StructType(members, methods, cls.__name__)


def rebuild(layout: Any, numbers: tuple[Any, ...]) -> Any:
    """Return a kernel's result: `layout`, with the next of `numbers` in place of each None."""
    remaining = iter(numbers)

    def fill(part: Any) -> Any:
        if isinstance(part, Struct):
            return Struct._of({name: fill(part[name]) for name in part._members}, part._type)
        return next(remaining) if part is None else tuple(map(fill, part))

    return fill(layout)
