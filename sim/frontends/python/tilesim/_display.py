"""Tables for pandas and for notebooks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas


def data_frame(rows: Sequence[Mapping[str, Any]]) -> pandas.DataFrame:
    """A nested key becomes a column such as `lower_bound.cycles`."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_pandas needs pandas: pip install 'tilesim[pandas]'") from error
    return pandas.json_normalize([dict(row) for row in rows])


def html_table(columns: Iterable[str], rows: Iterable[Iterable[str]], caption: str) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    head, body = line("th", columns), "\n".join(line("td", row) for row in rows)
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table><p>{escape(caption)}</p>"


def html_frame(page: str) -> str:
    """In a sandbox, the page's styles and scripts cannot touch the notebook."""
    style = "width: 100%; height: 720px; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'
