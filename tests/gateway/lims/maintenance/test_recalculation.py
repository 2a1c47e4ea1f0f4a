"""Tests that were stored before a calculation was mended."""

import json
from unittest.mock import Mock

import pytest

from platecount.v1.plates_pb2 import SubmitPlateRequest
from platecount.v1.records_pb2 import Method, Sample
from platecount_common.cfu import methods as rules
from platecount_gateway.lims import methods, samples, signing
from platecount_gateway.lims.intake import submission
from platecount_gateway.lims.maintenance import recalculation
from platecount_gateway.lims.records.record_types import METHODS, RELEASES, SAMPLES
from platecount_gateway.lims.records.unit_of_work import begin_read, begin_write
from platecount_postproc.cfu import calculate
from tests.refusals import refused
from tests.support import run

ISO = "iso-7218-2007"
CONTRADICTED = {"-1": 12, "-2": 15, "-3": 280}
PERSON = Mock(full_name="Test Account")
PERSON.name = "reviewer"


def store_old_version(deps, toml, version=1):
    fields = rules.parse_method(toml).model_dump(exclude={"arithmetic"}) | {"version": version}
    method = Method(name=fields["name"], version=version, toml=toml, rules_json=json.dumps(fields))
    method.built_in = method.name in rules.built_in_names()
    with begin_write(deps.database) as uow:
        uow.save(METHODS, method, "method.adopted")


def add(deps, name, counts, method=ISO, version=1, **fields):
    test = {"code": "T", "method": method, "method_version": version, "limits": [{"maximum": 5000}]}
    with begin_write(deps.database) as uow:
        samples.create(deps, uow, Sample(id=name, tests=[test], **fields))
    for dilution, count in counts.items():
        place = {"sample_id": name, "dilution": dilution}
        request = SubmitPlateRequest(place=place, reading={"hand_count": {"count": count}})
        submission.submit(deps, "test", request)


def sign(deps, name, *meanings):
    for meaning in meanings:
        with begin_write(deps.database) as uow:
            signing.sign(deps, uow, uow.get(SAMPLES, name), "T", meaning, PERSON)


def stored(deps, name):
    with begin_read(deps.database) as uow:
        (test,) = uow.get(SAMPLES, name).tests
    return test.method_version, test.results[0].verdict, test.state


@pytest.fixture
def upgraded(deps, monkeypatch):
    """Records made while a plate that was left out could contradict a pass."""
    store_old_version(deps, rules.built_in_text(ISO))
    with monkeypatch.context() as before:
        before.setattr(rules, "ARITHMETIC", 1)
        before.setattr(calculate, "contradicting", lambda *_: None)
        before.setattr(calculate, "left_out_above", lambda *_: ())
        for name in ("open", "reviewed", "approved"):
            add(deps, name, CONTRADICTED)
        add(deps, "sound", {"-1": 120, "-2": 12}, fields={"Customer": "Dairy"})
        add(deps, "misread", {"-1": 120}, fields={"Volume (µL)": "100"})
        sign(deps, "reviewed", "reviewed")
        sign(deps, "sound", "reviewed")
        sign(deps, "approved", "reviewed", "approved")
    return deps


def test_unsigned_results_are_calculated_again_and_signed_ones_never_change(upgraded):
    def releases():
        with begin_read(upgraded.database) as uow:
            return uow.all(RELEASES)

    before, sweep = releases(), recalculation.Recalculation(upgraded)
    while sweep.run_once():
        pass
    assert stored(upgraded, "open") == (2, "inconclusive", "ready")
    assert stored(upgraded, "reviewed") == (1, "pass", "reviewed")
    assert stored(upgraded, "approved") == (1, "pass", "approved")
    assert releases() == before


def test_a_result_that_the_mended_rule_changes_cannot_be_approved(upgraded):
    sign(upgraded, "sound", "approved")
    with refused("RULES_CHANGED"):
        sign(upgraded, "reviewed", "approved")
    with begin_write(upgraded.database) as uow:
        signing.reopen(upgraded, uow, uow.get(SAMPLES, "reviewed"), "T", "mended", PERSON)
    assert stored(upgraded, "reviewed") == (2, "inconclusive", "ready")


def test_the_results_to_look_at_again_are_listed(upgraded, tmp_path):
    _, *lines = run("audit", "results", "--data-dir", tmp_path / "data").stdout.splitlines()
    assert [line.split(",")[0] for line in lines] == ["open", "reviewed", "approved", "misread"]
    assert "pass" in lines[2] and "contradicts" in lines[2] and "Volume (µL): 100" in lines[3]


def test_a_laboratorys_method_keeps_its_rules_under_a_new_version(deps):
    for version, low in ((1, 15), (2, 20)):
        store_old_version(deps, f'name = "own"\nbased_on = "{ISO}"\nlow = {low}', version)
    add(deps, "earlier", {"-1": 120}, "own", version=1)
    add(deps, "new", {"-1": 120}, "own", version=0)
    with begin_read(deps.database) as uow:
        tests = [uow.get(SAMPLES, name).tests[0] for name in ("earlier", "new")]
        followed = [methods.rules_of(uow, test) for test in tests]
    assert [(each.version, each.low) for each in followed] == [(3, 15), (4, 20)]


def test_voiding_the_plate_that_contradicts_is_a_persons_choice(technician):
    sample = technician.new_sample({"limits": [{"maximum": 5000}]})
    *_, odd = (technician.by_hand(sample, n, dilution) for dilution, n in CONTRADICTED.items())
    total = technician.test_of(sample)["results"][0]
    assert ("value" in total, total["verdict"]) == (False, "inconclusive")
    technician.change("VoidPlate", odd, reason="a contaminated pipette")
    total = technician.test_of(sample)["results"][0]
    assert (total["value"], total["verdict"]) == (250, "pass")
