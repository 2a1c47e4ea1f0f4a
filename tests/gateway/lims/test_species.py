import pytest

from platecount_common.roles import Role
from tests.client import Client, file_of
from tests.species import sample_of, species_server
from tests.support import plate


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    with species_server(tmp_path_factory.mktemp("species")) as server:
        yield Client(server, server.token(Role.ADMIN))


def label(admin, counted):
    """Twelve colonies become E. coli, and the rest S. aureus."""
    colonies = admin.GetPlateResult(plate_id=counted["id"])["colonies"]
    ids = [colony["id"] for colony in colonies if colony["counted"]]
    edits = [
        {"kind": "relabel", "label": name, "colony_ids": some}
        for name, some in (("E_coli", ids[:12]), ("S. aureus", ids[12:]))
    ]
    return admin.person("technician").change("EditPlate", counted, edits=edits)["readings"][0]


def test_a_species_has_a_result_once_the_unknown_colonies_are_labelled(admin):
    sample = sample_of(admin, "e. coli")
    counted = admin.by_photo(sample, plate())
    total, coli = admin.test_of(sample)["results"]
    assert (counted["needs_review"], total["value"] > 50, "value" in coli) == (True, True, False)
    reading = label(admin, counted)
    assert [tally["name"] for tally in reading["classes"]] == ["other", "e. coli"]
    assert admin.test_of(sample)["results"][1]["text"] == "12 CFU/mL"
    assert b",e. coli,=,12," in file_of(admin.ExportResults(format="csv"))


def test_a_class_that_the_model_has_not_learnt_never_reads_zero(admin):
    sample = sample_of(admin, "E. coli", "Listeria")
    label(admin, admin.by_photo(sample, plate()))
    listeria = admin.test_of(sample)["results"][2]
    assert listeria["text"] == "no result: a plate was not counted by class"


def test_a_method_with_no_classes_keeps_the_species_beside_its_total(admin):
    sample = admin.new_sample()
    assert {"name": "E_coli", "count": 12} in label(admin, admin.by_photo(sample, plate()))[
        "classes"
    ]
    assert len(admin.test_of(sample)["results"]) == 1
