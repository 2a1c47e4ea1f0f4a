"""The fonts of a PDF. Each is embedded, and loaded only when a character first needs it."""

import io
from functools import cache
from importlib.resources import files
from typing import Any

import pymupdf_fonts
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD, EAST_ASIAN = "notos", "notosbo", "wqy-microhei"
FALLBACKS = {REGULAR: ("figo", EAST_ASIAN), BOLD: ("figbo", EAST_ASIAN)}
"""Noto Sans has Latin, Greek and Cyrillic; FiraGO adds Arabic, Hebrew, Georgian and Thai."""


@cache
def characters(name: str) -> frozenset[int]:
    """Registers the font."""
    if name == EAST_ASIAN:
        content = (files("paperang_p2_fonts_cjk") / f"fonts/{name}.ttc").read_bytes()
    else:
        content = pymupdf_fonts.myfont(name)
    font: Any = TTFont(name, io.BytesIO(content))
    pdfmetrics.registerFont(font)
    pdfmetrics.registerFontFamily(name, normal=name)
    return frozenset(font.face.charToGlyph)


def font_for(character: str, usual: str) -> str | None:
    fonts = (usual, *FALLBACKS[usual])
    return next((name for name in fonts if ord(character) in characters(name)), None)
