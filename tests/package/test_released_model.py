"""A model folder of the last release counts as it did. The folder comes from git's history."""

import subprocess
from pathlib import Path

import platecount
from platecount.training.synthetic.scenes import render_plate
from platecount_common.imaging.overlay import to_jpeg

RELEASE = "f7d0a36"
AS_RELEASED = {
    (1, None): (40, 0, ()),
    (2, "spreader"): (49, 31, ("crowded", "many_unsure")),
    (3, "streaks"): (13, 12, ("confluent", "many_unsure")),
}
"""For each seed and film: the count, the unsure objects and the flags that the release gave."""


def test_a_released_model_keeps_its_name_and_its_counts(tmp_path):
    command = ["git", "archive", RELEASE, "model_repository"]
    archive = subprocess.check_output(command, cwd=Path(__file__).parents[2])
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive, check=True)
    for (seed, film), expected in AS_RELEASED.items():
        photo = to_jpeg(render_plate(seed, (900, 900), 40, 2, film, plain=True).photo, 95)
        result = platecount.count(photo, model=tmp_path / "model_repository")
        assert result.provenance.model_version == "c57a30d51950"
        assert (result.count, result.unsure_count, result.flags) == expected
