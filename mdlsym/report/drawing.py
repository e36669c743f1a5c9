"""Draw a figure as SVG that can stand inside a page."""

import re
from collections.abc import Callable
from io import StringIO

import matplotlib
import matplotlib.figure

from mdlsym.report.contents import Figure


def draw(drawing: Callable[[matplotlib.figure.Figure], str], name: str) -> Figure:
    """Call a drawing on a new Matplotlib figure. ``name`` keeps its ids apart from another's."""
    figure, text = matplotlib.figure.Figure(figsize=(9, 4), layout="constrained"), StringIO()
    caption = drawing(figure)
    with matplotlib.rc_context({"svg.hashsalt": name, "svg.fonttype": "none"}):
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=blank, transparent=True)
    svg = text.getvalue()
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])  # the same in every figure
    return Figure(svg, caption)
