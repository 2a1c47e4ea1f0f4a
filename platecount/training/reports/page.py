"""Fills a report's template. The page needs no other file, and runs no script."""

import base64
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import jinja2

from platecount.training.reports import charts, statistics
from platecount_common.arrays import Array
from platecount_common.errors import BadInputError
from platecount_common.imaging import overlay
from platecount_common.reasons import Reason

PICTURE_SIDE, WORST = 1000, 4


def write(template: str, page: Path, **values: object) -> None:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"percent": percent, "svg": _svg, "jpeg": _jpeg}
    pages.globals |= {"charts": charts, "statistics": statistics}
    html = pages.get_template(template).render(
        written=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC", release=version("platecount"), **values
    )
    try:
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(html, "utf-8", errors="replace")
    except OSError as error:
        raise BadInputError(
            f"{page} cannot be written: {error.strerror}", Reason.OUTPUT_UNWRITABLE
        ) from error


def percent(share: float | None, sign: str = "") -> str:
    return "\u2013" if share is None else f"{share:{sign}z.1%}".replace("-", "\u2212")


def _svg(text: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(text.encode()).decode()}"


def _jpeg(picture: Array) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(overlay.to_jpeg(picture, 82)).decode()}"
