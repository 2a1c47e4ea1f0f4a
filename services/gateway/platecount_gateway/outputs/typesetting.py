"""The pieces of a PDF page. Users' text enters only through `text`, which keeps it text."""

import io
from collections.abc import Sequence
from functools import cache
from typing import Any
from xml.sax.saxutils import escape

import pymupdf_fonts
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Flowable, Paragraph, SimpleDocTemplate, Table

MARGIN = 42
WIDTH = A4[0] - 2 * MARGIN - 12
FONTS = {"regular": "notos", "bold": "notosbo"}
STYLES = {
    "title": ParagraphStyle("title", fontName="bold", fontSize=17, leading=22, spaceAfter=6),
    "heading": ParagraphStyle(
        "heading",
        fontName="bold",
        fontSize=12,
        leading=16,
        spaceBefore=14,
        spaceAfter=4,
        keepWithNext=True,
    ),
    "body": ParagraphStyle("body", fontName="regular", fontSize=9, leading=12),
    "strong": ParagraphStyle(
        "strong", fontName="bold", fontSize=9, leading=12, spaceBefore=6, keepWithNext=True
    ),
    "warning": ParagraphStyle(
        "warning",
        fontName="bold",
        fontSize=9,
        leading=13,
        textColor=colors.HexColor("#a33a00"),
        spaceBefore=3,
    ),
    "small": ParagraphStyle("small", fontName="regular", fontSize=7.5, leading=10),
}


@cache
def _glyphs() -> frozenset[int]:
    fonts: list[Any] = [
        TTFont(name, io.BytesIO(pymupdf_fonts.myfont(file))) for name, file in FONTS.items()
    ]
    for font in fonts:
        pdfmetrics.registerFont(font)
        pdfmetrics.registerFontFamily(font.fontName, normal=font.fontName)
    return frozenset(fonts[0].face.charToGlyph)


def _printable(words: str) -> str:
    """A character that the font lacks is shown by its code, never as a blank."""
    return "".join(
        c if ord(c) in _glyphs() else f"[U+{ord(c):04X}]" for c in " ".join(words.split())
    )


def text(words: str, style: str = "body") -> Flowable:
    _glyphs()
    return Paragraph(escape(_printable(words)), STYLES[style])


def table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    shares: Sequence[float],
    style: str = "body",
) -> Flowable:
    cells = [[text(cell, style) for cell in row] for row in rows]
    if header:
        cells.insert(0, [text(cell, "strong") for cell in header])
    rules = [
        ("LINEBELOW", (0, 0), (-1, -1), 0.3, colors.lightgrey),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LEFTPADDING", (0, 0), (0, -1), 0),
    ]
    widths = [WIDTH * share / sum(shares) for share in shares]
    return Table(cells, widths, style=rules, repeatRows=int(bool(header)), splitInRow=1)  # type: ignore[arg-type]


def document(title: str, footer: str, story: list[Flowable]) -> bytes:
    def number(canvas: Any, pages: Any) -> None:
        canvas.setFont("regular", 7)
        canvas.drawString(MARGIN + 6, MARGIN / 2, _printable(f"Page {pages.page}. {footer}"))

    file = io.BytesIO()
    margins: dict[str, Any] = dict.fromkeys(
        ("leftMargin", "rightMargin", "topMargin", "bottomMargin"), MARGIN
    )
    SimpleDocTemplate(file, pagesize=A4, title=title, author="platecount", **margins).build(
        story, number, number
    )
    return file.getvalue()
