"""Tests that were stored before a calculation was mended."""

import json
from unittest.mock import Mock

import pytest

from platecount.v1.plates_pb2 import SubmitPlateRequest
from platecount.v1.records_pb2 import Method, Sample
from platecount_common.cfu import methods as rules
from platecount_common.errors import StateError
from platecount_gateway.intake import submission
from platecount_gateway.records import methods, recalculation, samples, signing
from platecount_gateway.records.kinds import METHODS, RELEASES, SAMPLES
from platecount_gateway.records.ledger import reading, writing
from platecount_postproc.cfu import calculate
from tests.support import run

ISO = "iso-7218-2007"
CONTRADICTED = {"-1": 12, "-2": 15, "-3": 280}
PERSON = Mock(full_name="Test Account")
PERSON.name = "reviewer"


def store_old_version(lab, toml, version=1):
    fields = rules.parse_method(toml).model_dump(exclude={"arithmetic"}) | {"version": version}
    method = Method(name=fields["name"], version=version, toml=toml, rules_json=json.dumps(fields))
    method.built_in = method.name in rules.built_in_names()
    with writing(lab.database) as ledger:
        ledger.save(METHODS, method, "method.adopted")


def add(lab, name, counts, method=ISO, version=1, **fields):
    test = {"code": "T", "method": method, "method_version": version, "limits": [{"maximum": 5000}]}
    with writing(lab.database) as ledger:
        samples.create(lab, ledger, Sample(id=name, tests=[test], **fields))
    for dilution, count in counts.items():
        place = {"sample_id": name, "dilution": dilution}
        request = SubmitPlateRequest(place=place, reading={"hand_count": {"count": count}})
        submission.submit(lab, "test", request)


def sign(lab, name, *meanings):
    for meaning in meanings:
        with writing(lab.database) as ledger:
            signing.sign(lab, ledger, ledger.get(SAMPLES, name), "T", meaning, PERSON)


def stored(lab, name):
    with reading(lab.database) as ledger:
        (test,) = ledger.get(SAMPLES, name).tests
    return test.method_version, test.results[0].verdict, test.state


@pytest.fixture
def upgraded(lab, monkeypatch):
    """Records made while a plate that was left out could contradict a pass."""
    store_old_version(lab, rules.built_in_text(ISO))
    with monkeypatch.context() as before:
        before.setattr(rules, "ARITHMETIC", 1)
        before.setattr(calculate, "contradicting", lambda *_: None)
        before.setattr(calculate, "left_out_above", lambda *_: ())
        for name in ("open", "reviewed", "approved"):
            add(lab, name, CONTRADICTED)
        add(lab, "sound", {"-1": 120, "-2": 12}, fields={"Customer": "Dairy"})
        add(lab, "misread", {"-1": 120}, fields={"Volume (µL)": "100"})
        sign(lab, "reviewed", "reviewed")
        sign(lab, "sound", "reviewed")
        sign(lab, "approved", "reviewed", "approved")
    return lab


def test_unsigned_results_are_calculated_again_and_signed_ones_never_change(upgraded):
    def releases():
        with reading(upgraded.database) as ledger:
            return ledger.all(RELEASES)

    before, sweep = releases(), recalculation.Sweep(upgraded)
    while sweep.step():
        pass
    assert stored(upgraded, "open") == (2, "inconclusive", "ready")
    assert stored(upgraded, "reviewed") == (1, "pass", "reviewed")
    assert stored(upgraded, "approved") == (1, "pass", "approved")
    assert releases() == before


def test_a_result_that_the_mended_rule_changes_cannot_be_approved(upgraded):
    sign(upgraded, "sound", "approved")
    with pytest.raises(StateError, match=r"reopen it.*contradicts"):
        sign(upgraded, "reviewed", "approved")
    with writing(upgraded.database) as ledger:
        signing.reopen(upgraded, ledger, ledger.get(SAMPLES, "reviewed"), "T", "mended", PERSON)
    assert stored(upgraded, "reviewed") == (2, "inconclusive", "ready")


def test_the_results_to_look_at_again_are_listed(upgraded, tmp_path):
    _, *lines = run("audit", "results", "--data-dir", tmp_path / "data").stdout.splitlines()
    assert [line.split(",")[0] for line in lines] == ["open", "reviewed", "approved", "misread"]
    assert "pass" in lines[2] and "contradicts" in lines[2] and "Volume (µL): 100" in lines[3]


def test_a_laboratorys_method_keeps_its_rules_under_a_new_version(lab):
    for version, low in ((1, 15), (2, 20)):
        store_old_version(lab, f'name = "own"\nbased_on = "{ISO}"\nlow = {low}', version)
    add(lab, "earlier", {"-1": 120}, "own", version=1)
    add(lab, "new", {"-1": 120}, "own", version=0)
    with reading(lab.database) as ledger:
        tests = [ledger.get(SAMPLES, name).tests[0] for name in ("earlier", "new")]
        followed = [methods.rules_of(ledger, test) for test in tests]
    assert [(each.version, each.low) for each in followed] == [(3, 15), (4, 20)]


def test_voiding_the_plate_that_contradicts_is_a_persons_choice(technician):
    sample = technician.new_sample({"limits": [{"maximum": 5000}]})
    *_, odd = (technician.by_hand(sample, n, dilution) for dilution, n in CONTRADICTED.items())
    total = technician.test_of(sample)["results"][0]
    assert ("value" in total, total["verdict"]) == (False, "inconclusive")
    technician.change("VoidPlate", odd, reason="a contaminated pipette")
    total = technician.test_of(sample)["results"][0]
    assert (total["value"], total["verdict"]) == (250, "pass")
