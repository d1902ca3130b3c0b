"""`lw.GUI`: a window with immediate drawing."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from lanewise._pictures import events, images
from lanewise._pictures.events import Event, EventType
from lanewise._pictures.images import FilePath
from lanewise._pictures.surface import read_points
from lanewise._pictures.viewer import Viewer
from lanewise._storage.exporter import NumpyArray

_WHITE = 0xFFFFFF
_PANEL_WIDTH = 200


@dataclasses.dataclass
class WidgetValue:
    """What a slider or label shows. Read or assign `value`."""

    value: Any


class GUI:
    """A window to draw in, frame by frame. With no display it draws off screen.

    Positions run from 0 to 1, from the bottom left corner; radii are pixels; a colour is
    ``0xRRGGBB``. A method with a plural name takes fields or arrays of points, and a radius and a
    colour for all shapes or for each.

    Args:
        name: The title.
        res: The width and height in pixels, or the side of a square.
        background_color: What each frame starts with.
        show_gui: If false, there is no window.
        fullscreen: Whether the picture is stretched over the screen.
        fast_gui: If true, each frame starts as the last one ended.

    Example:
        >>> gui = lw.GUI("Dot", res=(64, 32), show_gui=False)
        >>> gui.circle((0.5, 0.5), color=0xFF0000, radius=5)
        >>> gui.get_image()[32, 16].tolist()
        [1.0, 0.0, 0.0, 1.0]
    """

    Event = Event
    WidgetValue = WidgetValue
    MOTION, PRESS, RELEASE = EventType
    ALT, CTRL, SHIFT = events.MODIFIERS
    LMB, MMB, RMB = events.LMB, events.MMB, events.RMB
    EXIT, MOVE, WHEEL = events.EXIT, events.MOVE, events.WHEEL
    UP, DOWN, LEFT, RIGHT = "Up", "Down", "Left", "Right"
    ESCAPE, RETURN, TAB, SPACE = "Escape", "Return", "Tab", " "
    BACKSPACE, CAPSLOCK = "BackSpace", "Caps_Lock"

    def __init__(
        self,
        name: str = "Lanewise",
        res: Any = 512,
        background_color: int = 0,
        show_gui: bool = True,
        fullscreen: bool = False,
        fast_gui: bool = False,
    ) -> None:
        self._viewer = Viewer(name, res, show_gui, fullscreen_desktop=bool(fullscreen))
        self._surface = self._viewer.surface
        self._keeps_frames = fast_gui
        self._widgets: list[Callable[[], None]] = []
        self.name, self.res, self.background_color = name, self._surface.size, background_color
        self.fps_limit: float | None = 60
        """The most frames a second in a real window, or None."""
        self.frame = 0
        """How many frames have been shown."""
        self.event: Any = None
        """What `get_event` found last."""
        self.clear()

    def __enter__(self) -> GUI:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the window."""
        self._viewer.close()

    @property
    def running(self) -> bool:
        """True until the window is closed, or this is set to false."""
        return self._viewer.running

    @running.setter
    def running(self, value: bool) -> None:
        self._viewer.running = value

    def show(self, file: FilePath | None = None) -> None:
        """Show the frame, save it if a file is named, and start the next.

        Raises:
            SystemExit: If the program goes on showing frames after the user has closed the window.
        """
        if file is not None:
            images.imwrite(self._surface.pixels, file)
        if self._widgets:
            width = min(0.5, _PANEL_WIDTH / self.res[0])
            with self._viewer.widgets.sub_window("", 1 - width, 0, width, 0):
                for widget in self._widgets:
                    widget()
        self._viewer.fps_limit = self.fps_limit
        self._viewer.show()
        self.frame += 1
        if not self._keeps_frames:
            self.clear()

    # ---- Drawing

    def clear(self, color: int | None = None) -> None:
        """Fill the frame with a colour, or with the background."""
        self._surface.clear(_rgb(self.background_color if color is None else color))

    def get_image(self) -> NumpyArray:
        """Return a copy of the frame so far, as floats of shape ``(width, height, 4)``."""
        return np.dstack([self._surface.pixels, np.ones(self.res, np.float32)])

    def set_image(self, img: Any) -> None:
        """Cover the frame with an image like those of `lw.tools.imwrite`, of the window's size."""
        levels = images.to_levels(img)
        if levels.shape[:2] != self.res:
            raise ValueError(
                f"the image is {levels.shape[:2]}, but the window is {self.res}; "
                "lw.tools.imresize makes it fit"
            )
        self._surface.paste(levels)

    def contour(self, scalar_field: Any, normalize: bool = False) -> None:
        """Cover the frame with a colour map of values from 0 to 1, or of their own range."""
        self._surface.color_map(scalar_field, "plasma", normalize)

    def circle(self, pos: Any, color: int = _WHITE, radius: float = 1) -> None:
        """Draw a disc."""
        self.circles(pos, radius, color)

    def circles(
        self,
        pos: Any,
        radius: Any = 1,
        color: Any = _WHITE,
        palette: Any = None,
        palette_indices: Any = None,
    ) -> None:
        """Draw discs. With a list of colours as `palette`, `palette_indices` picks each one's."""
        if palette is not None:
            if palette_indices is None:
                raise ValueError("a palette needs palette_indices")
            picks = images.read_indices("palette_indices", palette_indices, len(palette))
            color = np.asarray(palette)[picks]
        centres = read_points("pos", pos)
        self._surface.strokes([centres] * 2, _solid(radius), [_rgb(color)] * 2)

    def lines(self, begin: Any, end: Any, radius: Any = 1, color: Any = _WHITE) -> None:
        """Draw lines with round ends."""
        ends = [read_points("begin", begin), read_points("end", end)]
        self._surface.strokes(ends, _solid(radius), [_rgb(color)] * 2)

    def triangles(self, a: Any, b: Any, c: Any, color: Any = _WHITE) -> None:
        """Draw filled triangles."""
        corners = [read_points(name, points) for name, points in zip("abc", (a, b, c))]
        self._surface.triangles(corners, [_rgb(color)] * 3)

    def arrows(
        self,
        orig: Any,
        direction: Any,
        radius: Any = 1,
        color: Any = _WHITE,
        *,
        tip_scale: float = 0.2,
        angle: float = 45,
    ) -> None:
        """Draw arrows, whose barbs are `tip_scale` of their length and stand off by `angle`°."""
        origins, directions = read_points("orig", orig), read_points("direction", direction)
        self._surface.arrows(origins, directions, _solid(radius), _rgb(color), tip_scale, angle)

    line, triangle, arrow = lines, triangles, arrows

    def rect(self, topleft: Any, bottomright: Any, radius: float = 1, color: int = _WHITE) -> None:
        """Draw the outline of a rectangle."""
        (left, top), (right, bottom) = topleft, bottomright
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        self.lines(corners, np.roll(corners, 1, 0), radius, color)

    def text(self, content: str, pos: Any, font_size: float = 15, color: int = _WHITE) -> None:
        """Write text, whose top left corner is at `pos`."""
        [(left, top)] = read_points("pos", pos) * self.res
        self._surface.text(str(content), left, top, font_size, _rgb(color))

    def point_field(self, radius: Any, color: Any = _WHITE, bound: float = 0.5) -> None:
        """Draw a grid of discs, given a 2-D array of radii. The margin is `bound` cells."""
        radii = images.values_of(radius)
        self.circles(_grid(radii.shape, bound), radii, color)

    def arrow_field(
        self, direction: Any, radius: Any = 1, color: Any = _WHITE, bound: float = 0.5, **tip: float
    ) -> None:
        """Draw a grid of arrows, given a 2-D array of vectors. The margin is `bound` cells."""
        directions = images.values_of(direction)
        self.arrows(_grid(directions.shape[:-1], bound), directions, radius, color, **tip)

    def vector_field(self, vector_field: Any, arrow_spacing: int = 5, color: int = _WHITE) -> None:
        """Draw every `arrow_spacing`-th vector of a 2-D array, scaled to fit."""
        self._surface.vector_field(vector_field, arrow_spacing, 0.1, _solid(1), _rgb(color))

    # ---- Widgets, which stay in the top right corner

    def slider(self, text: str, minimum: float, maximum: float, step: float = 1) -> Any:
        """Add a slider, and return an object with its `value`. `step` is accepted as a hint."""
        state, widgets = WidgetValue(float(minimum)), self._viewer.widgets

        def slide() -> None:
            state.value = widgets.slider_float(text, state.value, minimum, maximum)

        self._widgets.append(slide)
        return state

    def label(self, text: str) -> Any:
        """Add a label, and return an object whose `value` it shows."""
        state, widgets = WidgetValue(0.0), self._viewer.widgets
        self._widgets.append(lambda: widgets.text(f"{text}: {state.value:.4g}"))
        return state

    def button(self, text: str, event_name: str | None = None) -> str:
        """Add a button, and return the key of the event that a click on it makes."""
        key, viewer = event_name or f"WidgetButton_{text}", self._viewer

        def press() -> None:
            if viewer.widgets.button(text):
                viewer.input.post(Event(EventType.PRESS, key, viewer.input.cursor))

        self._widgets.append(press)
        return key

    # ---- Input

    def get_event(self, *filters: Any) -> bool:
        """Move the next event that suits a filter to `event`, and return whether there was one.

        A filter is a key, a type or a pair of both. With none, any event suits. Earlier events that
        do not suit are dropped.
        """
        found = next(self.get_events(*filters), None)
        self.event = found or self.event
        return found is not None

    def get_events(self, *filters: Any) -> Iterator[Any]:
        """Yield the waiting events that suit a filter, as for `get_event`."""
        wanted = [tuple(each) if isinstance(each, list) else each for each in filters]

        def suits(e: Event) -> bool:
            return not wanted or any(form in wanted for form in (e.key, e.type, (e.type, e.key)))

        source = self._viewer.poll()
        while event := source.take(suits):
            yield event

    def has_key_event(self) -> bool:
        """Return whether any event is waiting."""
        return self._viewer.poll().has_event()

    def get_key_event(self) -> Any:
        """Return the next event of any kind, or None."""
        return next(self.get_events(), None)

    def is_pressed(self, *keys: str) -> bool:
        """Return whether any of these keys or mouse buttons is held down."""
        return not self._viewer.input.held.isdisjoint(keys)

    def get_cursor_pos(self) -> tuple[float, float]:
        """Return where the mouse is."""
        return self._viewer.input.cursor


def imshow(img: Any, title: str = "imshow") -> None:
    """Show an image until its window is closed or Escape is pressed; with no display, once."""
    levels = images.to_levels(img)
    with GUI(title, levels.shape[:2]) as gui:
        while gui.running and not gui.get_event(GUI.ESCAPE):
            gui.set_image(levels)
            gui.show()
            if gui._viewer.screen is None:
                break


def _rgb(color: Any) -> NumpyArray:
    packed = images.values_of(color)
    if packed.dtype.kind not in "iuf" or (packed != np.floor(packed)).any():
        raise TypeError("a colour is an integer, 0xRRGGBB; lw.rgb_to_hex makes one from channels")
    return (packed.astype(np.int64)[..., None] >> np.array([16, 8, 0]) & 255) / 255


def _solid(radius: Any) -> NumpyArray:
    """A `GUI` measures to where a shape's edge has faded away, and a surface to its middle."""
    return images.values_of(radius) - 0.5


def _grid(shape: tuple[int, ...], margin: float) -> NumpyArray:
    if len(shape) != 2:
        raise ValueError(f"a grid has 2 axes, but the shape is {shape}")
    axes = [np.linspace(margin / n, 1 - margin / n, n) for n in shape]
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1)
