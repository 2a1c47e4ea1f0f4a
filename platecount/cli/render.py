"""`platecount render`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from platecount.cli.parameters import numbers

SIDES = range(64, 8001)


def render(
    out: Annotated[Path, typer.Argument(metavar="DIR", help="Where the data set goes.")],
    plates: Annotated[int, Option(min=1, max=100_000)] = 1,
    seed: Annotated[int, Option(min=0, help="Of the first plate; the next ones count up.")] = 0,
    size: Annotated[
        str, Option(metavar="WxH", help="Pixels, from 64 to 8000 a side.")
    ] = "1400x1400",
    colonies: Annotated[int | None, Option(min=0, max=20_000, help="Random unless given.")] = None,
    diameter_mm: Annotated[
        float | None, Option(min=0.1, max=45, help="Of a typical colony.")
    ] = None,
    film: Annotated[
        Literal["streaks", "lawn", "spreader"] | None, Option(help="Add confluent growth.")
    ] = None,
    plain: Annotated[
        bool, Option("--plain", help="No artefacts, and no touching colonies.")
    ] = False,
    split: Literal["train", "val", "test"] = "train",
) -> None:
    """Draw labelled plates. The same seed and options give the same plate."""
    from platecount.training.synthetic.saving import write_scene
    from platecount.training.synthetic.scenes import render_plate

    sides = numbers(size, "x", range(1, 3), "1400x1400")
    if not sides or not all(side in SIDES for side in sides):
        raise typer.BadParameter(f"each side of --size is from {SIDES[0]} to {SIDES[-1]} pixels")
    for number in range(seed, seed + plates):
        scene = render_plate(
            number, (int(sides[0]), int(sides[-1])), colonies, diameter_mm, film, plain
        )
        print(
            f"{write_scene(scene, out, split, f'plate-{number}')}: {len(scene.outlines)} colonies"
        )
