"""Prepares copy-paste for a laboratory's plates, and draws its contact sheet."""

from collections import Counter
from pathlib import Path

import numpy as np

from platecount.training.datasets.scaled_plates import ScaledPlate
from platecount.training.synthetic.pasting.contact_sheet import contact_sheet
from platecount.training.synthetic.pasting.cut_outs import clusters
from platecount.training.synthetic.pasting.empty_dishes import empty_dishes
from platecount.training.synthetic.pasting.paste import Paster
from platecount.training.synthetic.rng import Rng
from platecount.training.train.sam import Sam
from platecount_common.imaging import overlay


def prepare_pasting(
    plates: list[ScaledPlate], sam: str, sheet: Path, deadline: float = np.inf
) -> tuple[Paster, str]:
    """The paster, which is false if nothing could be cut out, and a sentence about it."""
    cut_outs = Sam(sam).cut(clusters(plates), deadline)
    paster = Paster(cut_outs, empty_dishes(plates))
    examples = [paster.plate(Rng(seed)) for seed in range(6)] if paster else []
    sheet.write_bytes(overlay.to_jpeg(contact_sheet(cut_outs, examples)))
    kept = Counter(cut.fault for cut in cut_outs)[""]
    return paster, f"Copy-paste kept {kept} of {len(cut_outs)} cut-outs: see {sheet.name}."
