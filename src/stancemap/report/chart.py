"""The `Chart` class, the shared theme, and builders of common Vega-Lite fragments.

The top-level `data` of every chart is its table of values, which the page offers as CSV. Fields
whose names start with an underscore hold layout values and are omitted from that CSV.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from stancemap.errors import StancemapError
from stancemap.io.atomic import write_atomically

Spec = dict[str, Any]

FORMATS = ("svg", "pdf", "png")
MAX_HIGH_RESOLUTION_ROWS = 5000
ROW_HEIGHT = 22
SIGNED_FORMAT = "+.2f"

# Stance uses brown to teal and sides use blue to red. Both pairs remain distinguishable under
# protanopia, deuteranopia and tritanopia. `text` has a contrast of 4.5:1 on every `*_fill`.
COLORS = {  # (light theme, dark theme)
    "surface": ("#ffffff", "#14181d"),
    "panel": ("#f5f6f7", "#1c2229"),
    "text": ("#1b2128", "#e8ebee"),
    "muted": ("#59636e", "#a0aab5"),
    "border": ("#dfe3e7", "#323b45"),
    "against": ("#9a520a", "#f0a64a"),
    "favor": ("#016b62", "#4fd1c0"),
    "against_fill": ("#d07c1e", "#9a520a"),
    "neutral_fill": ("#f0efec", "#2a3037"),
    "favor_fill": ("#2ba092", "#016b62"),
    "gray_fill": ("#8f99a4", "#59636e"),
    "first_side": ("#2166ac", "#6aa9ea"),
    "second_side": ("#c43d30", "#f07f70"),
}
# Blue for the left is a US convention, so any other pair of sides gets nonpartisan colors.
NONPARTISAN_SIDE_COLORS = {
    "first_side": ("#5e3c99", "#b09be0"),
    "second_side": ("#b8860b", "#e3c04d"),
}
SIGNED_AXIS = {
    "format": "+.2~f",
    "labelExpr": "datum.value ? datum.label : '0'",
    "gridColor": {"condition": {"test": "datum.value === 0", "expr": "muted"}, "expr": "border"},
}
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def get_palette(poles: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Return the light and dark value of each color, for a study whose sides are `poles`."""
    is_us_scale = list(poles) == ["liberal", "conservative"]
    return COLORS if is_us_scale else COLORS | NONPARTISAN_SIDE_COLORS


def make_color_reference(name: str) -> Spec:
    """Refer to the palette color `name` through a parameter, which the page overrides."""
    return {"expr": name}


def strip_control_characters(text: str) -> str:
    """Replace each character that XML 1.0 forbids with a space."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def make_inline_data(frame: pd.DataFrame) -> Spec:
    """Convert `frame` to inline data. User text belongs here and never in an expression."""
    sanitized = frame.assign(
        **{
            str(name): frame[name].replace(_CONTROL_CHARACTERS, " ", regex=True)
            for name in frame.select_dtypes(include=["object", "string"])
        }
    )
    return {"values": json.loads(sanitized.to_json(orient="records", double_precision=4))}


def make_quantitative_channel(field: str, title: str | None = None, **properties: Any) -> Spec:
    """Return an encoding channel for the numeric `field`."""
    return {"field": field, "type": "quantitative", "title": title, **properties}


def make_signed_channel(field: str, title: str | None) -> Spec:
    """Return a position channel for `field` with the domain [-1, 1]."""
    return make_quantitative_channel(field, title, axis=SIGNED_AXIS, scale={"domain": [-1, 1]})


def make_pixel_channel(field: str, domain: Sequence[float]) -> Spec:
    """Return a position channel without an axis, for a precomputed layout within `domain`."""
    return make_quantitative_channel(field, axis=None, scale={"domain": domain, "nice": False})


def make_label_channel(field: str = "label", sort: object = None) -> Spec:
    """Return a y channel with one row per value of `field`; a newline starts a second line."""
    axis = {
        "labelExpr": "split(datum.label, '\\n')",
        "labelOffset": {"expr": "indexof(datum.label, '\\n') < 0 ? 0 : -7"},
        "labelLimit": {"expr": "max_label_width"},
        "labelColor": make_color_reference("text"),
        "labelFontSize": 12,
        "labelPadding": 10,
    }
    return {"field": field, "type": "nominal", "title": None, "sort": sort, "axis": axis}


def make_color_channel(field: str, color_by_value: dict[str, str]) -> Spec:
    """Return a channel with a legend that maps each value of `field` to a palette color."""
    scale = {
        "domain": [strip_control_characters(value) for value in color_by_value],
        "range": [make_color_reference(name) for name in color_by_value.values()],
    }
    return {"field": field, "title": None, "scale": scale, "legend": {"orient": "top"}}


def make_label_mark(align: str, offset: int, max_width: str = "max_label_width") -> Spec:
    """Return a text mark that is styled like the labels of `make_label_channel`."""
    return {"type": "text", "align": align, "dx": offset, "fontSize": 12} | {
        "color": make_color_reference("text"),
        "limit": {"expr": max_width},
    }


def make_point_mark(color: str, size: int, is_hollow: str = "false") -> Spec:
    """Return a point mark. `color` and `is_hollow` are Vega expressions."""
    return {"type": "point", "size": size, "opacity": 1, "strokeWidth": 1.6} | {
        "fill": {"expr": f"({is_hollow}) ? surface : ({color})"},
        "stroke": {"expr": color},
    }


def make_tooltip(heading_field: str, **formats: str | None) -> list[Spec]:
    """Return a tooltip channel. `formats` maps a field to its d3 format, or to None for text."""
    return [{"field": heading_field, "title": "title"}] + [
        {"field": field, "title": field.replace("_", " ").strip()}
        | ({"type": "quantitative", "format": number_format} if number_format else {})
        for field, number_format in formats.items()
    ]


def apply_theme(spec: Spec, poles: Sequence[str]) -> Spec:
    """Complete `spec` with the light palette for `poles` and the shared configuration."""
    colors = [{"name": name, "value": light} for name, (light, _) in get_palette(poles).items()]
    muted = make_color_reference("muted")
    text_style = {"labelColor": muted, "titleColor": muted, "titleFontWeight": 400}
    text_style |= {"labelFontSize": 11, "titleFontSize": 12}
    return spec | {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "params": [*colors, {"name": "max_label_width", "value": 260}],
        "background": "white",
        "padding": 12,
        "config": {
            "font": "Helvetica, Arial, Liberation Sans, sans-serif",
            "view": {"stroke": None},
            "axis": text_style
            | {"gridColor": make_color_reference("border"), "domain": False, "ticks": False},
            "axisXBand": {"labelAngle": 0},
            "axisQuantitative": {"tickCount": 5, "labelPadding": 6, "titlePadding": 8},
            "legend": text_style
            | {"orient": "bottom", "titleLimit": 320, "gradientThickness": 10}
            | {"layout": {"margin": 28, "offset": 8}},
            "title": {"anchor": "start", "fontSize": 15, "subtitleColor": muted}
            | {"offset": 14, "subtitlePadding": 6},
        },
    }


@dataclass(frozen=True, repr=False)
class Chart:
    """A chart. `spec` is its editable Vega-Lite specification, including the data."""

    spec: Spec

    def render(self, file_format: str) -> bytes:
        """Return the chart in `file_format`. Raise `StancemapError` if it is not in `FORMATS`."""
        import vl_convert

        if file_format == "svg":
            return vl_convert.vegalite_to_svg(self.spec, allowed_base_urls=[]).encode()
        if file_format == "pdf":
            return vl_convert.vegalite_to_pdf(self.spec, allowed_base_urls=[])
        if file_format == "png":
            is_large = len(self.spec.get("data", {}).get("values", ())) > MAX_HIGH_RESOLUTION_ROWS
            return vl_convert.vegalite_to_png(
                self.spec, ppi=72 if is_large else 300, allowed_base_urls=[]
            )
        raise StancemapError(
            f"Unsupported chart format {file_format!r}: expected one of {', '.join(FORMATS)}."
        )

    def save(self, path: str | Path) -> None:
        """Write the chart to `path`, in the format given by its extension."""
        content = self.render(Path(path).suffix.lower().removeprefix("."))
        with write_atomically(Path(path)) as temporary_path:
            temporary_path.write_bytes(content)

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()

    def __repr__(self) -> str:
        return f"<Chart: {self.spec['title']['text']}>"
