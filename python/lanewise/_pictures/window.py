"""`lw.ui.Window` and its 2-D canvas."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from lanewise._pictures import events, images
from lanewise._pictures.events import Event, EventType
from lanewise._pictures.images import FilePath
from lanewise._pictures.surface import Surface, one_or_each, read_points
from lanewise._pictures.viewer import Viewer
from lanewise._pictures.widgets import Gui
from lanewise._storage.exporter import NumpyArray

PRESS, RELEASE, CAPSLOCK = "Press", "Release", "CapsLock"

_TYPES = {
    PRESS: [EventType.PRESS],
    RELEASE: [EventType.RELEASE],
    None: [EventType.PRESS, EventType.RELEASE],
}
_GREY = (0.5, 0.5, 0.5)
_NO_SCENES = "Lanewise has no 3-D scenes; a window has a 2-D canvas"


class Canvas:
    """What a `Window` draws on. `Window.get_canvas()` returns it.

    Positions run from 0 to 1, from the bottom left corner; radii and widths are fractions of the
    window's height; a colour is red, green and blue from 0 to 1. Each array may be a field, an
    ndarray or a NumPy array.
    """

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._background: Any = (0.0, 0.0, 0.0)
        self._is_blank = True

    def set_background_color(self, color: Sequence[float]) -> None:
        """Set what each frame starts with: this one too, if nothing has been drawn on it."""
        [background] = _rgb("color", color, 1)
        is_new = not np.array_equal(background, self._background)
        self._background = background.copy()
        if is_new and self._is_blank:
            self._clear()

    def set_image(self, img: Any) -> None:
        """Cover the frame with an image like those of `lw.tools.imwrite`, stretched to fit."""
        self._use().paste(img)

    def contour(
        self, scalar_field: Any, cmap_name: str = "plasma", normalize: bool = False
    ) -> None:
        """Cover the frame with a colour map of values from 0 to 1, or of their own range."""
        self._use().color_map(scalar_field, cmap_name, normalize)

    def circles(
        self,
        centers: Any,
        radius: float,
        color: Sequence[float] = _GREY,
        per_vertex_color: Any = None,
        per_vertex_radius: Any = None,
    ) -> None:
        """Draw discs."""
        points, colors = _shapes(centers, color, per_vertex_color, None, 1)
        radii = images.values_of(radius if per_vertex_radius is None else per_vertex_radius)
        self._use().strokes(points * 2, radii * self._surface.size[1], colors * 2)

    def lines(
        self,
        vertices: Any,
        width: float,
        indices: Any = None,
        color: Sequence[float] = _GREY,
        per_vertex_color: Any = None,
    ) -> None:
        """Draw a line for each two `indices` into `vertices`, or for each two vertices."""
        ends, colors = _shapes(vertices, color, per_vertex_color, indices, 2)
        self._use().strokes(ends, width / 2 * self._surface.size[1], colors)

    def triangles(
        self,
        vertices: Any,
        color: Sequence[float] = _GREY,
        indices: Any = None,
        per_vertex_color: Any = None,
    ) -> None:
        """Draw a triangle for each three `indices` into `vertices`, or for each three vertices."""
        self._use().triangles(*_shapes(vertices, color, per_vertex_color, indices, 3))

    def vector_field(
        self,
        vector_field: Any,
        arrow_spacing: int = 5,
        scale: float = 0.1,
        width: float = 0.002,
        color: Sequence[float] = (0, 0, 0),
    ) -> None:
        """Draw every `arrow_spacing`-th vector of a 2-D array. The longest is `scale` long."""
        radius = width / 2 * self._surface.size[1]
        self._use().vector_field(vector_field, arrow_spacing, scale, radius, color)

    def scene(self, scene: Any) -> NoReturn:
        """Raise `NotImplementedError`."""
        raise NotImplementedError(_NO_SCENES)

    def _use(self) -> Surface:
        self._is_blank = False
        return self._surface

    def _clear(self) -> None:
        self._surface.clear(self._background)
        self._is_blank = True


class Window:
    """A window with a canvas and widgets. With no display it draws off screen.

    Args:
        name: The title.
        res: The width and height in pixels.
        vsync: Whether to show at most 60 frames a second.
        show_window: If false, there is no window.
        fps_limit: The most frames a second in a real window.
        pos: Where its top left corner lies on the screen.

    Example:
        >>> window = lw.ui.Window("Dot", (64, 32), show_window=False)
        >>> window.get_canvas().circles(np.array([[0.5, 0.5]]), 0.2, color=(0, 1, 0))
        >>> window.get_image_buffer_as_numpy()[32, 16].tolist()
        [0.0, 1.0, 0.0, 1.0]
    """

    def __init__(
        self,
        name: str,
        res: Any,
        vsync: bool = False,
        show_window: bool = True,
        fps_limit: float = 1000,
        pos: tuple[int, int] = (100, 100),
    ) -> None:
        self._viewer = Viewer(name, res, show_window, position=tuple(pos))
        self._viewer.fps_limit = min(fps_limit, 60) if vsync else fps_limit
        self._canvas = Canvas(self._viewer.surface)
        self.event: Any = None
        """What `get_event` found last."""

    @property
    def running(self) -> bool:
        """True until the window is closed, or this is set to false."""
        return self._viewer.running

    @running.setter
    def running(self, value: bool) -> None:
        self._viewer.running = value

    def show(self) -> None:
        """Show the frame, and start a clear one.

        Raises:
            SystemExit: If the program goes on showing frames after the user has closed the window.
        """
        self._viewer.show()
        self._canvas._clear()

    def destroy(self) -> None:
        """Close the window."""
        self._viewer.close()

    def get_canvas(self) -> Canvas:
        """Return the canvas."""
        return self._canvas

    def get_gui(self) -> Gui:
        """Return the maker of widgets."""
        return self._viewer.widgets

    GUI = property(get_gui)

    def get_scene(self) -> NoReturn:
        """Raise `NotImplementedError`."""
        raise NotImplementedError(_NO_SCENES)

    def get_window_shape(self) -> tuple[int, int]:
        """Return the width and height in pixels."""
        return self._viewer.surface.size

    def get_image_buffer_as_numpy(self) -> NumpyArray:
        """Return a copy of the canvas so far, as floats of shape ``(width, height, 4)``."""
        surface = self._viewer.surface
        return np.dstack([surface.pixels.clip(0, 1), np.ones(surface.size, np.float32)])

    def save_image(self, filename: FilePath) -> None:
        """Save the canvas so far. Call it before `show`."""
        images.imwrite(self._viewer.surface.pixels, filename)

    def get_event(self, tag: str | None = None) -> bool:
        """Move the next `PRESS` or `RELEASE`, or either, to `event`; return False if none."""
        found = self._take(tag)
        self.event = found or self.event
        return found is not None

    def get_events(self, tag: str | None = None) -> list[Any]:
        """Return every waiting `PRESS` or `RELEASE`, or both."""
        return list(iter(lambda: self._take(tag), None))

    def is_pressed(self, *keys: str) -> bool:
        """Return whether any of these keys or mouse buttons is held down."""
        return any(_name(key) in keys for key in self._viewer.input.held)

    def get_cursor_pos(self) -> tuple[float, float]:
        """Return where the mouse is."""
        return self._viewer.input.cursor

    def _take(self, tag: str | None) -> Event | None:
        if tag not in _TYPES:
            raise ValueError(f"tag is lw.ui.PRESS, lw.ui.RELEASE or None, not {tag!r}")
        event = self._viewer.poll().take(lambda e: e.type in _TYPES[tag] and e.key != events.EXIT)
        return event and dataclasses.replace(event, key=_name(event.key))


def _name(key: str) -> str:
    return CAPSLOCK if key == "Caps_Lock" else key


def _rgb(name: str, colors: Any, count: int) -> NumpyArray:
    values = images.values_of(colors)
    if values.shape[-1:] not in ((3,), (4,)):
        raise ValueError(f"{name} must have 3 or 4 channels, but its shape is {values.shape}")
    return one_or_each(name, values[..., :3], count, (3,))


def _shapes(
    vertices: Any, color: Any, per_vertex_color: Any, indices: Any, corners: int
) -> tuple[list[NumpyArray], list[NumpyArray]]:
    """Return the points and the colours of each corner of some shapes."""
    points = read_points("vertices", vertices)
    if per_vertex_color is None:
        colors = _rgb("color", color, len(points))
    else:
        colors = _rgb("per_vertex_color", per_vertex_color, len(points))
    if indices is not None:
        picks = images.read_indices("indices", indices, len(points)).ravel()
        points, colors = points[picks], colors[picks]
    end = len(points) - len(points) % corners
    return (
        [points[k:end:corners] for k in range(corners)],
        [colors[k:end:corners] for k in range(corners)],
    )
