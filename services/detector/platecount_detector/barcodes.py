"""Reads the barcodes and QR codes in a photo."""

import cv2

from platecount.core.photos import decode

LEAST_SIDE = 2000
"""A label's bars are finer than colonies, and it often lies beside the dish."""
MOST, LONGEST = 10, 200


def read_barcodes(content: bytes) -> tuple[str, ...]:
    import zxingcpp

    grey = cv2.cvtColor(decode(content, LEAST_SIDE).pixels, cv2.COLOR_RGB2GRAY)
    texts = {code.text.strip() for code in zxingcpp.read_barcodes(grey)}
    return tuple(
        sorted(text for text in texts if text.isprintable() and 0 < len(text) <= LONGEST)[:MOST]
    )
