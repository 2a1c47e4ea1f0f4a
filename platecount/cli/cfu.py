"""`platecount cfu`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from platecount.cli.parameters import AsJson

if TYPE_CHECKING:
    from platecount_common.cfu.series import Cfu

BASIS, LIMITS = "Basis", "Limits"


def cfu(
    table: Annotated[
        Path, typer.Argument(help="CSV or a workbook, with sample, dilution, volume_ml and count.")
    ],
    method: Annotated[
        str,
        Option(
            help="A built-in method's name, or a .toml file.",
            show_default="the table's, or else iso-7218-2007",
        ),
    ] = "",
    column: Annotated[
        list[str] | None,
        Option(metavar="HEADING=MEANING", help="Say what a column is: 'Menge=volume_ul'."),
    ] = None,
    as_json: AsJson = False,
    basis: Annotated[
        str,
        Option(
            help="g, ml, 100ml, cm2, swab, plate, glove, air or exposure.", rich_help_panel=BASIS
        ),
    ] = "",
    area_cm2: Annotated[float, Option(rich_help_panel=BASIS)] = 0,
    suspension_ml: Annotated[
        float, Option(help="What a swab was shaken into.", rich_help_panel=BASIS)
    ] = 0,
    air_litres: Annotated[float, Option(rich_help_panel=BASIS)] = 0,
    sampler_holes: Annotated[int, Option(rich_help_panel=BASIS)] = 0,
    exposure_minutes: Annotated[float, Option(rich_help_panel=BASIS)] = 0,
    limit: Annotated[
        float | None, Option(help="The most that passes.", rich_help_panel=LIMITS)
    ] = None,
    alert: Annotated[float | None, Option(rich_help_panel=LIMITS)] = None,
    grade: Annotated[
        str, Option(help="Take the limit of one of the method's grades.", rich_help_panel=LIMITS)
    ] = "",
) -> None:
    """Calculate CFU results from a table of counts."""
    from platecount.api import cfu as api
    from platecount_common.cfu.series import Basis

    if grade and limit is not None:
        raise typer.BadParameter("give --grade or --limit, not both")
    per = Basis(basis, area_cm2, suspension_ml, air_litres, sampler_holes, exposure_minutes)
    columns = _meanings(column or [])
    read = api.cfu(table, method, basis=per, limit=limit, alert=alert, grade=grade, columns=columns)
    for note in read.notes:
        print(note, file=sys.stderr)
    for sample in read.samples:
        calculation = sample.calculation
        total, *classes = calculation.results
        if as_json:
            names = {"sample": sample.sample, "test": sample.test, "group": sample.group}
            rest = {"classes": [_plain(each) for each in classes], "warnings": calculation.warnings}
            print(json.dumps({**names, **_plain(total), "method": sample.method, **rest}))
            continue
        print(f"{sample.title}: {_line(total)}")
        for each in classes:
            print(f"  {each.class_name}: {_line(each)}")
        for warning in calculation.warnings:
            print(f"  {warning}")


def _meanings(options: list[str]) -> dict[str, str]:
    meanings: dict[str, str] = {}
    for option in options:
        heading, _, meaning = option.rpartition("=")
        if not heading:
            raise typer.BadParameter(f"{option!r} is not of the form HEADING=MEANING")
        if meanings.setdefault(heading.casefold(), meaning) != meaning:
            raise typer.BadParameter(f"{heading!r} is given two meanings")
    return meanings


def _plain(result: "Cfu") -> dict[str, Any]:
    """Without the plates, whose ids here are only line numbers."""
    fields = asdict(result)
    del fields["plates"]
    if result.value is not None and result.value.is_integer():
        fields["value"] = int(result.value)
    return fields


def _line(result: "Cfu") -> str:
    from platecount_common.plate.results import interval_text

    interval = result.interval
    bounds = f" (95%: {interval_text(interval.low, interval.high)})" if interval else ""
    verdict = f": {result.verdict}" if result.verdict else ""
    return result.text + bounds + verdict
