"""The pieces of a PDF page. Users' text enters only through `text`, which keeps it text."""

import io
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any
from xml.sax.saxutils import escape

from arabic_reshaper import ArabicReshaper
from bidi import get_display
from google.protobuf.timestamp_pb2 import Timestamp
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Paragraph, SimpleDocTemplate, Table

from platecount_gateway.reports.fonts import BOLD, REGULAR, characters, font_for

MARGIN, PADDING = 42, 6
WIDTH = A4[0] - 2 * (MARGIN + PADDING)
STYLES = {
    "title": ParagraphStyle("title", fontName=BOLD, fontSize=17, leading=22, spaceAfter=6),
    "heading": ParagraphStyle(
        "heading",
        fontName=BOLD,
        fontSize=12,
        leading=16,
        spaceBefore=14,
        spaceAfter=4,
        keepWithNext=True,
    ),
    "body": ParagraphStyle("body", fontName=REGULAR, fontSize=9, leading=12),
    "strong": ParagraphStyle(
        "strong", fontName=BOLD, fontSize=9, leading=12, spaceBefore=6, keepWithNext=True
    ),
    "warning": ParagraphStyle(
        "warning",
        fontName=BOLD,
        fontSize=9,
        leading=13,
        textColor=colors.HexColor("#a33a00"),
        spaceBefore=3,
    ),
    "note": ParagraphStyle("note", fontName=REGULAR, fontSize=8, leading=11, spaceBefore=4),
    "small": ParagraphStyle("small", fontName=REGULAR, fontSize=7.5, leading=10),
}
_join_letters = ArabicReshaper({"use_unshaped_instead_of_isolated": True}).reshape
_embedding = threading.Lock()
"""ReportLab reads a font through one shared position in its file."""
characters(REGULAR)
characters(BOLD)


def when(time: Timestamp) -> str:
    return f"{time.ToDatetime():%Y-%m-%d %H:%M:%S} UTC"


def text(words: str, style: str = "body", width: float = WIDTH) -> Flowable:
    look = STYLES[style]
    lines = [line for each in words.split("\n") for line in _lines(each, look, width)]
    return Paragraph("<br/>".join(_marked_up(line, look) for line in lines), look)


def _lines(words: str, look: ParagraphStyle, width: float) -> list[str]:
    line = " ".join(unicodedata.normalize("NFC", words).split())
    if not any(unicodedata.bidirectional(character) in ("R", "AL") for character in words):
        return [line]
    # ReportLab sets letters from left to right. Each line is turned round after it is broken.
    return [get_display(each, base_dir="L") for each in _broken(_join_letters(line), look, width)]


def _runs(line: str, look: ParagraphStyle) -> Iterator[tuple[str, str]]:
    """Each font and its text. A character that no font has is shown by its code, never a blank."""
    # Joiners and marks of direction have done their work, and some fonts would draw them.
    visible = (character for character in line if unicodedata.category(character) != "Cf")
    for font, run in groupby(visible, lambda character: font_for(character, look.fontName)):
        yield font or look.fontName, "".join(c if font else f"[U+{ord(c):04X}]" for c in run)


def _marked_up(line: str, look: ParagraphStyle) -> str:
    return "".join(f'<font name="{font}">{escape(run)}</font>' for font, run in _runs(line, look))


def _broken(words: str, look: ParagraphStyle, width: float) -> list[str]:
    lines: list[str] = []
    for word in words.split():
        longer = f"{lines[-1]} {word}" if lines else ""
        needed = sum(stringWidth(run, font, look.fontSize) for font, run in _runs(longer, look))
        if longer and needed <= width:
            lines[-1] = longer
        else:
            lines.append(word)
    return lines


def table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    shares: Sequence[float],
    style: str = "body",
) -> Flowable:
    widths = [WIDTH * share / sum(shares) for share in shares]
    cells = [
        [text(cell, style, width - 2 * PADDING) for cell, width in zip(row, widths, strict=True)]
        for row in rows
    ]
    if header:
        cells.insert(0, [text(cell, "strong") for cell in header])
    rules = [
        ("LINEBELOW", (0, 0), (-1, -1), 0.3, colors.lightgrey),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LEFTPADDING", (0, 0), (0, -1), 0),
    ]
    return Table(cells, widths, style=rules, repeatRows=int(bool(header)), splitInRow=1)  # type: ignore[arg-type]


def document(title: str, footer: str, story: list[Flowable]) -> bytes:
    def number(canvas: Any, pages: Any) -> None:
        canvas.doForm(f"footer{pages.page}")

    class Numbered(Canvas):
        def save(self) -> None:
            """The footers are written last, when the number of pages is known."""
            last = self.getPageNumber() - 1
            for page in range(1, last + 1):
                self.beginForm(f"footer{page}")
                self.setFont(REGULAR, 7)
                self.drawString(MARGIN + PADDING, MARGIN / 2, f"Page {page} of {last}. {footer}")
                self.endForm()
            super().save()

    file = io.BytesIO()
    margins: dict[str, Any] = dict.fromkeys(
        ("leftMargin", "rightMargin", "topMargin", "bottomMargin"), MARGIN
    )
    with _embedding:
        SimpleDocTemplate(file, pagesize=A4, title=title, author="platecount", **margins).build(
            story, number, number, Numbered
        )
    return file.getvalue()
