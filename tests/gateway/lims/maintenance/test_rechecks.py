"""format-2.zip holds a data folder and its backup, as the release of that format wrote them.

Each sample is named for the rule that it breaks, and for how far it was signed. All read "pass".
"""

import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from platecount_common.storage.folder import FolderStore
from platecount_gateway.database import FILE, Database, sqlite_url
from platecount_gateway.lims.maintenance import backup, verification
from platecount_gateway.lims.records.unit_of_work import begin_read
from platecount_gateway.pipeline.uploads import Uploads
from tests.gateway.made_up import Laboratory
from tests.refusals import refused

FAULTS = ("confirmed", "spreader", "dark", "copy", "part", "colours")


def signed_documents(data_dir):
    with closing(sqlite3.connect(data_dir / FILE)) as connection:
        return [
            connection.execute(f"SELECT document FROM {table} {where} ORDER BY id").fetchall()
            for table, where in (
                ("releases", ""),
                ("samples", "WHERE state IN ('reviewed', 'approved')"),
                ("plates", "WHERE sample_id LIKE '%-approved' OR sample_id LIKE '%-reviewed'"),
            )
        ]


@pytest.fixture(params=["folder", "backup"])
def person(request, deps, tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("format-2.zip")) as archive:
        archive.extractall(tmp_path / "old")
    before = signed_documents(tmp_path / "old/data")
    data_dir = tmp_path / ("old/data" if request.param == "folder" else "restored")
    store = FolderStore(data_dir / "objects")
    with closing(Database(sqlite_url(data_dir))) as database:
        if request.param == "backup":
            assert backup.restore(database, store, tmp_path / "old/backup.zip") == []
        uploads = Uploads(store, timedelta(hours=1))
        person = Laboratory(replace(deps, database=database, uploads=uploads))
        person.is_unchanged = lambda: signed_documents(data_dir) == before
        yield person
        with begin_read(database) as uow:
            assert list(verification.problems(uow, store)) == []


def passes(person, sample):
    test = person.test_of(sample)
    return (test["state"], test["verdict"]) == ("ready", "pass")


def test_what_was_signed_is_unchanged_and_is_named_where_it_breaks_a_rule(person):
    person.work()
    assert person.is_unchanged()
    changes = person.ListChanges(page_size=500)["changes"]
    assert {each["sample_id"] for each in changes if each["action"] == "plate.questioned"} == {
        f"{fault}-{stage}" for fault in FAULTS for stage in ("reviewed", "approved")
    }


def test_what_was_not_signed_is_judged_again(person):
    with refused("UPGRADE_IN_PROGRESS"):
        person.sign("dark-ready", "reviewed")
    person.work()
    assert [fault for fault in FAULTS if passes(person, f"{fault}-ready")] == []
    assert person.result("confirmed-ready") == ("=", 64, "fail")
    assert person.approve("sound-ready")["tests"][0]["results"][0]["value"] == 320


def test_a_reviewed_test_that_breaks_a_rule_must_be_reopened(person):
    person.work()
    assert person.sign("sound-reviewed", "approved")["state"] == "approved"
    for fault in FAULTS:
        with refused("RULES_CHANGED"):
            person.sign(f"{fault}-reviewed", "approved")
        person.reopen(f"{fault}-reviewed", "upgrade")
        assert not passes(person, f"{fault}-reviewed")
    assert person.approve("confirmed-reviewed")["tests"][0]["verdict"] == "fail"


def test_samples_that_differ_in_case_stay_apart_and_planned_folders_count(person):
    for name in ("milk-1", "MILK-1"):
        assert person.by_hand(name, 5)["place"]["sample_id"] == name
    with refused("SAMPLE_EXISTS"):
        person.new_sample(id="Milk-1")
    assert "place" not in person.send("week2/DSC_7.tif", person.photo(5))
    labelled = person.send("week2/DSC_7.tif", person.photo(5, barcodes=("b7",)))
    assert labelled["place"]["sample_id"] == "planned"


def test_an_old_result_that_breaks_a_rule_goes_to_no_customer(person):
    person.UpdateLaboratory(laboratory={"name": "Lab", "address": "Town"})
    with refused("RULES_CHANGED"):
        person.IssueTestReport(sample_ids=["dark-approved"], customer="Dairy")
    assert len(person.ListHistory(page_size=500)["entries"]) > 100
