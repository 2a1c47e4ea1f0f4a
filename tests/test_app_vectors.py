"""The server's side of what the app also has to work out. web/tests reads the same vectors."""

import json
from contextlib import nullcontext
from pathlib import Path

import pytest
from google.protobuf.json_format import ParseDict

from platecount.v1 import plate_pb2
from platecount.v1.records_pb2 import Operation
from platecount_common.cfu.quantities import dilution_text, read_dilution, read_number, read_whole
from platecount_common.cfu.series import NEEDED, UNITS, Basis
from platecount_common.imaging.photo_files import is_ignored
from platecount_common.plate.results import interval_text
from platecount_common.plate.review import Edit
from platecount_common.rpc.packing import unpack
from platecount_gateway.lims.corrections.replay import replay
from tests.postproc.plates import Spot, judged
from tests.refusals import refused

VECTORS = json.loads(Path(__file__).with_name("app_vectors.json").read_text("utf-8"))


@pytest.mark.parametrize("case", VECTORS["edits"], ids=lambda case: case["name"])
def test_edits(case):
    spots = [
        Spot(
            c["x"], c["y"], score=c["score"], classes=(c["label"] == "plus", c["label"] == "minus")
        )
        for c in VECTORS["colonies"]
    ]
    edits = [unpack(Edit, ParseDict(edit, plate_pb2.Edit())) for edit in case["edits"]]
    colonies = judged(spots, edits=edits).colonies
    rows = zip(colonies.label, colonies.reason, colonies.unsure, strict=True)
    assert [list(row) for row in rows] == case["after"]
    assert colonies.counted.tolist() == [not reason for _, reason, _ in case["after"]]


@pytest.mark.parametrize("case", VECTORS["operations"], ids=lambda case: case["name"])
def test_operations(case):
    base = [ParseDict(edit, plate_pb2.Edit()) for edit in case.get("base", ())]
    operations = [ParseDict(each, Operation()) for each in case["operations"]]
    edits = replay(base, operations, len(VECTORS["colonies"]))
    assert [[e.kind, list(e.colony_ids), len(e.circles)] for e in edits] == case["edits"]


@pytest.mark.parametrize("case", VECTORS["numbers"], ids=lambda case: case["typed"])
def test_numbers(case):
    for read, is_read in ((read_number, case["number"] is not None), (read_whole, case["whole"])):
        with nullcontext() if is_read else refused("NUMBER_UNREADABLE"):
            assert float(read(case["typed"])) == case["number"]


@pytest.mark.parametrize("case", VECTORS["dilutions"], ids=lambda case: case["stored"])
def test_a_dilution_is_stored_one_way_and_what_the_app_shows_can_be_typed_again(case):
    for text in (*case["typed"], case["stored"], case["shown"]):
        dilution = read_dilution(text)
        assert (dilution_text(dilution), float(dilution)) == (case["stored"], case["value"])


@pytest.mark.parametrize("case", VECTORS["intervals"], ids=lambda case: case["text"])
def test_intervals(case):
    assert interval_text(case["low"], case["high"]) == case["text"]


def test_ignored_files():
    assert {name: is_ignored(name) for name in VECTORS["ignored"]} == VECTORS["ignored"]


@pytest.mark.parametrize("amount", VECTORS["amounts"])
def test_the_bases_and_their_amounts(amount):
    assert list(UNITS) == VECTORS["bases"]
    for kind in UNITS:
        with nullcontext() if kind in VECTORS["amounts"][amount] else refused("BASIS_INVALID"):
            Basis(kind, **{NEEDED.get(kind, amount): 1, amount: 1})
