import cv2
import numpy as np
import pytest
import zxingcpp

from platecount_common.imaging.overlay import to_jpeg
from platecount_common.imaging.photos import decode
from platecount_common.plate.dish import ROUND, Dish
from platecount_detector.barcodes import read_barcodes

SIDE, FINEST_BAR_MM = 3600, 0.17


@pytest.mark.parametrize("symbology", ["Code128", "QRCode", "MicroQRCode", "DataMatrix", "Aztec"])
@pytest.mark.parametrize("dish_pixels", [3300, 2700, 1600])
def test_the_finest_label_is_read_whatever_part_of_the_photo_the_dish_fills(symbology, dish_pixels):
    code = zxingcpp.create_barcode("S-2027-14", getattr(zxingcpp.BarcodeFormat, symbology))
    zoom = FINEST_BAR_MM * dish_pixels / 90 / 10
    label = cv2.resize(np.array(code.to_image(scale=10)), None, None, zoom, zoom, cv2.INTER_AREA)
    picture = np.full((SIDE, SIDE, 3), 230, np.uint8)
    picture[301 : 301 + label.shape[0], 301 : 301 + label.shape[1]] = label[..., None]
    content = to_jpeg(picture)
    dish = Dish(ROUND, SIDE / 2, SIDE / 2, dish_pixels / 2, dish_pixels / 2, 0)
    assert read_barcodes(content, decode(content, 1280), dish) == ("S-2027-14",)
