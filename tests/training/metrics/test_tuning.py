from dataclasses import replace

import platecount
from platecount.training.datasets import Labelled
from platecount.training.metrics.tuning import tune
from tests.support import plate


def test_the_threshold_follows_what_a_laboratory_labels(bundle, tmp_path):
    (tmp_path / "plate.jpg").write_bytes(plate())
    result = platecount.count(plate())
    found = result.colonies[result.colonies.counted]
    labelled = Labelled(tmp_path / "plate.jpg", found.box / ([result.width, result.height] * 2))
    strict = bundle.settings.thresholds.model_copy(update={"score": 0.99})
    start = replace(bundle, settings=bundle.settings.model_copy(update={"thresholds": strict}))

    tuned = tune(start, [labelled])

    assert tuned.thresholds.score < 0.8
    assert tuned.triage.doubt_score < tuned.thresholds.score
    assert tuned.search.dish_pixels == bundle.settings.search.dish_pixels
    assert abs(tune(bundle, [labelled]).thresholds.score - bundle.settings.thresholds.score) < 0.1
