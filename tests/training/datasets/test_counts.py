import pytest

from platecount.training.datasets.counts import read_counts
from tests.refusals import refused
from tests.training.datasets.folders import put


@pytest.fixture
def read(tmp_path):
    for name in ("A_camera.tif", "A_webcam.jpg", "A_2.jpg", "B.jpg", "x/C.jpg", "y/C.jpg"):
        put(tmp_path / name, b"")
    return lambda text, *people: read_counts(text.encode(), tmp_path, people)


@pytest.mark.parametrize(
    "table",
    [
        "photo,person,count\nA,Ann,10\nA,Ben,12\nB.jpg,ann,1250\nb.JPG,Ben,",
        "Study 7\n\nPlate;Ann;Ben;Dilution;Median;Notes\n"
        "A;10;12;100;11;faint\n\nB;1.250;n/a;10;1250;",
        'file,Ann,Ben\nA,10,12\nC:\\lab\\B.jpg,"1,250",-',
    ],
)
def test_long_and_wide_tables_give_the_same_counts(read, table):
    plates = read(table).plates
    assert [plate.counts for plate in plates] == [{"Ann": 10, "Ben": 12}, {"Ann": 1250}]
    photos = [[photo.name for photo in plate.photos] for plate in plates]
    assert photos == [["A_camera.tif", "A_webcam.jpg"], ["B.jpg"]]


def test_a_column_that_is_not_a_person_is_named_and_people_may_be_chosen(read):
    table = "plate,analyst_1,analyst_2,old_software\nB,10,12,30"
    assert read(table).people == ("analyst_1", "analyst_2")
    assert "old_software" in read(table).notes[0]
    assert read(table, "Old_Software").plates[0].reference == 30


def test_a_plate_that_most_could_not_count_has_no_reference(read):
    plates = read("photo,a,b,c\nA,TNTC,>300,290\nB,TNTC,280,290").plates
    assert [plate.reference for plate in plates] == [None, 285]


@pytest.mark.parametrize(
    ("table", "reason", "named"),
    [
        ("photo,count\nD,1", "HAND_COUNTS_UNPAIRED", [" D"]),
        ("photo,count\nC,1", "HAND_COUNTS_UNPAIRED", ["C "]),
        ("photo,count\nB,1\nB.jpg,2", "HAND_COUNTS_UNPAIRED", ["B.jpg"]),
        ("photo,person,count\nB,Ann,1\nB,Ann,2", "HAND_COUNTS_INVALID", ["line 3", "Ann"]),
        ("photo,person,count\nB,Ann,1\nB,,2", "HAND_COUNTS_INVALID", ["line 3"]),
        ("photo,Ann,Ben\nA,1,1\nB,1o7,2", "COUNT_UNREADABLE", ["line 3, Ann", "1o7"]),
        ("photo,Ann,Ann\nB,1,2", "COLUMN_REPEATED", ["Ann"]),
        ("photo,notes\nB,faint", "HAND_COUNTS_INVALID", []),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(read, table, reason, named):
    with refused(reason, *named):
        read(table)
