import json

import pytest

from platecount.training.datasets import read_dataset
from platecount.training.datasets.check import Share, check
from platecount.training.datasets.findings import ERROR, Fault
from platecount_common.errors import BadInputError
from tests.support import run
from tests.training.datasets.folders import drawn, put, yolo, yolo_text

P1 = "labels/train/p1.txt"
DAMAGE = [
    (Fault.REPEATED, {P1: lambda: yolo_text(1) * 2}),
    (Fault.BAD_BOX, {P1: lambda: "0 240 200 20 20"}),
    (Fault.BAD_BOX, {P1: lambda: "0 .5 .5 -.05 .1"}),
    (Fault.EMPTY_BOX, {P1: lambda: "0 .5 .5 0 .1"}),
    (Fault.TWO_CLASSES, {P1: lambda: "0 .5 .5 .1 .1\n1 .5 .5 .1 .1"}),
    (Fault.BAD_CLASS, {P1: lambda: "2 .5 .5 .1 .1"}),
    (Fault.BAD_CLASS, {"data.yaml": lambda: "names: [a"}),
    (Fault.BAD_CLASS, {"data.yaml": lambda: "train: trian\nnames: [a, b]"}),
    (Fault.UNREADABLE, {"images/train/p1.jpg": lambda: b"\xff\xd8\xff half a photo"}),
    (Fault.MISSING_PHOTO, {"labels/train/p9.txt": lambda: ""}),
    (Fault.BARE, {"images/train/p5.jpg": lambda: drawn(5)[0]}),
    (Fault.UNPAIRED, {"images/train/p1.png": lambda: drawn(5)[0]}),
    (
        Fault.MISNAMED,
        {"images/train/p5.jpg": lambda: drawn(5)[0], "labels/train/5.txt": lambda: ""},
    ),
    (Fault.LEAK, {"images/test/x.jpg": lambda: drawn(1)[0], "labels/test/x.txt": lambda: ""}),
    (Fault.RARE, {"data.yaml": lambda: "names: [a, b, c]"}),
]


@pytest.fixture
def data(tmp_path):
    return yolo(tmp_path, train=[1, 2], val=[3], test=[4])


def test_a_sound_data_set_passes_with_its_class_balance(data):
    found = check(data)
    assert (found.passed, found.findings) == (True, [])
    assert found.classes["E. coli"] == {
        "train": Share(2, 6),
        "val": Share(1, 4),
        "test": Share(1, 4),
    }


@pytest.mark.parametrize(("fault", "files"), DAMAGE)
def test_each_fault_is_found_and_training_stops_or_speaks_of_it(data, fault, files):
    for name, content in files.items():
        put(data / name, content())
    assert fault in {finding.fault for finding in check(data).findings}
    if fault.level == ERROR:
        with pytest.raises(BadInputError):
            read_dataset(data)
    elif fault != Fault.RARE:
        assert any(note.startswith(fault.title) for note in read_dataset(data).notes)


def test_the_command_lists_every_fault_and_a_repeated_box_counts_once(data):
    put(data / P1, yolo_text(1) * 2)
    shown = run("data", "check", data)
    assert shown.returncode == 0
    assert "p1.txt: 5 of 10 are repeats" in shown.stdout
    assert "11 in 2 photos" in shown.stdout
    put(data / "labels/val/p3.txt", "0 1")
    put(data / "labels/test/p4.txt", "0 1")
    failed = run("data", "check", data, "--json")
    kinds = [finding["kind"] for finding in json.loads(failed.stdout)["findings"]]
    assert (failed.returncode, kinds.count("bad_box")) == (1, 2)
