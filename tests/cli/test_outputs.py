"""An output never destroys an input."""

import csv

import openpyxl
import pytest

from platecount_common.storage.outputs import TABLE, Outputs
from tests.refusals import refused
from tests.support import other_model, plate, run
from tests.training.datasets.folders import drawn, put, yolo


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    for name in ("a.jpg", "b.jpg", "scan"):
        put(tmp_path / name, drawn(1)[0])
    put(tmp_path / "counts.csv", "photo,person,count\na.jpg,A,5\n")
    (tmp_path / "link.csv").symlink_to("a.jpg")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "b.jpg")
    yolo(tmp_path / "set", train=[1, 2], val=[3])
    put(tmp_path / "set/images/train/plate-0.jpg", drawn(4)[0])
    (tmp_path / "01-p3.overlay.jpg").symlink_to("set/images/val/p3.jpg")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("count --csv a.jpg b.jpg", "a.jpg is a photo"),
        ("count --colonies-csv scan b.jpg", "scan is a photo"),
        ("count . --csv set/../b.jpg", "is an input"),
        ("count a.jpg --csv link.csv", "is an input"),
        ("count b.jpg --csv hard.csv", "is an input"),
        ("count a.jpg --csv new.csv --colonies-csv ./new.csv", "two outputs"),
        ("count a.jpg --csv new.xls", "another kind"),
        ("count a.jpg --csv counts.csv --overlays b.jpg", "b.jpg"),
        ("validate . counts.csv --out counts.csv --force", "is an input"),
        ("validate . counts.csv --out a.jpg --force", "is a photo"),
        ("data paste set --sheet set/images/val/p3.jpg", "is an input"),
        ("data paste set --sheet set/labels/val/p3.txt", "another kind"),
        ("evaluate set --split val --pictures .", "would be overwritten"),
        ("serve --watch .", "within the watched folder"),
        ("render set --size 64x64", "would be overwritten"),
    ],
)
def test_the_command_refuses_before_it_writes(folder, command, words):
    before = contents(folder)
    done = run(*command.split(), cwd=folder)
    assert (done.returncode, words in done.stderr) == (1, True), done.stderr
    assert contents(folder) == before


def test_a_folder_that_is_replaced_may_hold_no_input(tmp_path):
    model = other_model(tmp_path / "model").folder
    checkpoint = put(model / "detector/best.pt", b"weights")
    with refused("OUTPUT_WOULD_OVERWRITE"):
        Outputs([checkpoint]).check_replaced(model / "classifier", model / "detector")
    with refused("OUTPUT_WOULD_OVERWRITE"):
        Outputs([model / "detector"]).check_file(put(model / "detector/notes", "x"), TABLE)
    Outputs([put(model / "best.pt", b"weights")]).check_replaced(model / "detector")


def test_a_second_run_replaces_its_own_outputs_but_no_overlay_that_it_reads(tmp_path):
    put(tmp_path / "a.jpg", drawn(1)[0])
    outputs = ["--overlays", ".", "--csv", "plates.csv"]
    for _ in range(2):
        assert run("count", ".", *outputs, cwd=tmp_path).returncode == 0
    assert {path.name for path in tmp_path.iterdir()} == {"a.jpg", "a.overlay.jpg", "plates.csv"}
    own = put(tmp_path / "a.overlay.jpg", drawn(2)[0]).read_bytes()
    assert run("count", "a.jpg", "a.overlay.jpg", *outputs, cwd=tmp_path).returncode == 0
    assert (tmp_path / "a.overlay.jpg").read_bytes() == own
    assert (tmp_path / "a-2.overlay.jpg").exists()


def test_an_overlay_that_cannot_be_written_does_not_end_the_batch(tmp_path):
    names = ["a" * 250 + ".jpg", "b.jpg"]
    for name in names:
        put(tmp_path / name, drawn(1)[0])
    done = run("count", *names, "--json", "--overlays", "out", cwd=tmp_path)
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 2)
    assert "its overlay cannot be written" in done.stderr
    assert (tmp_path / "out/b.overlay.jpg").exists()


def test_a_name_in_xlsx_gives_a_workbook(tmp_path):
    for name in ("=a.jpg", "odd\x07\udce9.jpg"):
        put(tmp_path / name, plate())
    done = run("count", ".", "--csv", "p.XLSX", "--colonies-csv", "c.csv", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    header, first, _ = openpyxl.load_workbook(tmp_path / "p.XLSX").active.values
    colonies = csv.DictReader((tmp_path / "c.csv").read_text("utf-8-sig").splitlines())
    counted = sum(row["counted"] == "true" for row in colonies) // 2
    assert (header[:2], first[:2]) == (("source", "count"), ("./=a.jpg", counted))
