"""Prepares copy-paste for a laboratory's plates, and draws its contact sheet."""

from collections import Counter
from pathlib import Path

import numpy as np

from platecount.core import overlay
from platecount.training.learn.sam import Sam
from platecount.training.pasting.contact_sheet import contact_sheet
from platecount.training.pasting.cut_outs import clusters
from platecount.training.pasting.empty_dishes import empty_dishes
from platecount.training.pasting.paste import Paster
from platecount.training.render.dice import Dice
from platecount.training.scaled_plates import ScaledPlate


def prepare_pasting(
    plates: list[ScaledPlate], sam: str, sheet: Path, deadline: float = np.inf
) -> tuple[Paster, str]:
    """The paster, which is false if nothing could be cut out, and a sentence about it."""
    cut_outs = Sam(sam).cut(clusters(plates), deadline)
    paster = Paster(cut_outs, empty_dishes(plates))
    examples = [paster.plate(Dice(seed)) for seed in range(6)] if paster else []
    sheet.write_bytes(overlay.to_jpeg(contact_sheet(cut_outs, examples)))
    kept = Counter(cut.fault for cut in cut_outs)[""]
    return paster, f"Copy-paste kept {kept} of {len(cut_outs)} cut-outs: see {sheet.name}."
