"""Whatever a label file holds, it is read or refused with a BadInputError."""

import json
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from platecount.training.datasets import files, read_dataset
from platecount.training.datasets.counts import read_counts
from platecount_common.errors import BadInputError
from tests.refusals import refused
from tests.training.datasets import folders
from tests.training.datasets.folders import drawn, put

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SAMPLES = {
    "p1.txt": lambda: folders.yolo_text(1) + "1 .1 .1 .2 .1 .2 .3\n",
    "data.yaml": lambda: "path: x\ntrain: [x/p1.jpg, y]\ntest: y\nnames:\n  0: a\n  1: b\n",
    "coco.json": lambda: json.dumps(folders.coco_json([1])),
    "p1.json": lambda: json.dumps(folders.agar_json(1)),
    "p1.xml": lambda: '<?xml version="1.0" encoding="utf-8"?>' + folders.voc_xml(*drawn(1)[1:]),
    "annot_tab.csv": lambda: folders.adbc_table([1]),
    "counts.csv": lambda: "photo,person,count\np1,Ann,12\np1.jpg,Ben,TNTC\n",
    "wide.csv": lambda: "plate,Ann,Ben,volume\np1,12,13,0.1\n",
}
ODD = ["", "0", "-1", "1e308", "-1e308", "1e999", "NaN", "Infinity", "9" * 5000, "null", "[]", "{}"]
ODD += [
    '"',
    "\0",
    "\\0",
    '"\\0"',
    "\\ud800",
    "\n",
    ",",
    ";",
    "<",
    "&x;",
    "*a",
    "!!set",
    "utf-7",
    "\u0663",
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 10**4), st.sampled_from(ODD) | st.text(max_size=4) | st.binary(max_size=4)
    ),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_sound_boxes_or_a_refusal(tmp_path, name):
    put(tmp_path / "p1.jpg", drawn(1)[0][::4, ::4] if name.endswith("yaml") else drawn(1)[0])
    if name == "data.yaml":
        put(tmp_path / "p1.txt", folders.yolo_text(1))
    tokens = re.findall(rb"[\w.]+|.", SAMPLES[name]().encode(), re.DOTALL)

    @settings(max_examples=120)
    @given(EDITS)
    def read(edits):
        damaged = list(tokens)
        for place, text in edits:
            damaged[place % len(tokens)] = text if isinstance(text, bytes) else text.encode()
        file = put(tmp_path / name, b"".join(damaged))
        with suppress(BadInputError):
            if name in ("counts.csv", "wide.csv"):
                assert all(
                    plate.photos for plate in read_counts(file.read_bytes(), tmp_path).plates
                )
                return
            for plate in read_dataset(tmp_path).train:
                assert len(plate.boxes) == len(plate.classes)
                assert np.all((plate.boxes >= 0) & (plate.boxes <= 1))
                assert np.all(plate.boxes[:, 2:] > plate.boxes[:, :2])

    read()


PAST_A_LIMIT = {
    "50,000 boxes": ("p1.txt", lambda: "0 .5 .5 .1 .1\n" * (files.MAX_BOXES + 1)),
    "32 MiB": ("p1.txt", lambda: b" " * (files.MAX_PLATE_BYTES + 1)),
    "1,000 classes": ("p1.txt", lambda: "".join(f"{n} .5 .5 .1 .1\n" for n in range(1001))),
    "100 printable": ("p1.txt", lambda: "a" * 101 + " .5 .5 .1 .1"),
    "aliases": ("data.yaml", lambda: "a: &a [x, x]\nnames: [*a, *a]"),
    "32 levels": ("data.yaml", lambda: "names: " + "[" * 50_000),
    "0.25 MiB": ("data.yaml", lambda: "#" * (files.MAX_YAML_BYTES + 1)),
    "limit of 32 levels": ("p1.xml", lambda: "<annotation>" * 50_000),
    "entities": ("p1.xml", lambda: '<!DOCTYPE a [<!ENTITY x "y">]><annotation>&x;</annotation>'),
    "recursion limit": ("coco.json", lambda: '{"images": ' + "[" * 50_000),
}


@pytest.mark.parametrize("message", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_by_name(tmp_path, message):
    name, content = PAST_A_LIMIT[message]
    put(tmp_path / "p1.jpg", drawn(1)[0])
    put(tmp_path / name, content())
    with refused("DATASET_INVALID", name, message):
        read_dataset(tmp_path)
