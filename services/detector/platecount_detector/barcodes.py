"""Reads the barcodes and QR codes in a photo."""

import cv2

from platecount_common.imaging.photos import Photo, decode
from platecount_common.plate.dish import ROUND, Dish
from platecount_detector.scaling import Frame

DISH_PIXELS = 1600
"""Across a 90 mm dish, this gives three pixels to the finest bars that labels have, 0.17 mm."""
LEAST_SIDE = 2000
"""For a finer decode, since a label often lies beside a small dish."""
SPARE = 1.25
"""A photo with more detail than this, beyond what is needed, is shrunk to this."""
MOST, LONGEST = 10, 200


def read_barcodes(content: bytes, photo: Photo, dish: Dish) -> tuple[str, ...]:
    """`photo` is the decode at hand."""
    import zxingcpp

    pixel_size = max(2 * dish.minor / DISH_PIXELS, 1) if dish.shape == ROUND else 1
    if photo.reduction > pixel_size:
        photo = decode(content, LEAST_SIDE)
    frame = Frame.of(photo)
    frame = frame.scaled(pixel_size / SPARE) if pixel_size > SPARE * photo.reduction else frame
    # Looking for PDF417 too would take half as long again.
    formats = [
        zxingcpp.BarcodeFormat.AllLinear,
        zxingcpp.BarcodeFormat.QRCode,
        zxingcpp.BarcodeFormat.DataMatrix,
        zxingcpp.BarcodeFormat.Aztec,
    ]
    codes = zxingcpp.read_barcodes(cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2GRAY), formats)
    texts = {code.text.strip() for code in codes}
    return tuple(
        sorted(text for text in texts if text.isprintable() and 0 < len(text) <= LONGEST)[:MOST]
    )
