"""`platecount cfu`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from platecount.cli.parameters import AsJson

if TYPE_CHECKING:
    from platecount.core.series import Cfu

BASIS, LIMITS = "Basis", "Limits"


def cfu(
    table: Annotated[
        Path, typer.Argument(help="CSV or XLSX with sample, dilution, volume_ml and count.")
    ],
    method: Annotated[
        str, Option(help="A built-in method's name, or a .toml file.")
    ] = "iso-7218-2007",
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
    from platecount.api.cfu import cfu_table, load_method
    from platecount.core import tables
    from platecount.core.errors import BadInputError
    from platecount.core.series import Basis, Limit

    rules = load_method(method)
    per = Basis(basis, area_cm2, suspension_ml, air_litres, sampler_holes, exposure_minutes)
    if grade and limit is not None:
        raise typer.BadParameter("give --grade or --limit, not both")
    limits = (
        Limit(alert=alert, maximum=rules.grade_limit(grade, per).maximum if grade else limit),
    )
    try:
        with table.open("rb") as file:
            samples = cfu_table(file.read(tables.MAX_BYTES + 1), rules, per, limits)
    except BadInputError as error:
        raise error.about(str(table)) from error
    for sample, calculation in samples:
        total, *classes = calculation.results
        if as_json:
            rest = {"classes": [_plain(each) for each in classes], "warnings": calculation.warnings}
            print(
                json.dumps(
                    {
                        "sample": sample,
                        **_plain(total),
                        "method": f"{rules.name}/{rules.version}",
                        **rest,
                    }
                )
            )
            continue
        print(f"{sample}: {_line(total)}")
        for each in classes:
            print(f"  {each.class_name}: {_line(each)}")
        for warning in calculation.warnings:
            print(f"  {warning}")


def _plain(result: "Cfu") -> dict[str, Any]:
    """Without the plates, whose ids here are only line numbers."""
    fields = asdict(result)
    del fields["plates"]
    if result.value is not None and result.value.is_integer():
        fields["value"] = int(result.value)
    return fields


def _line(result: "Cfu") -> str:
    from platecount.core.results import interval_text

    interval = result.interval
    bounds = f" (95%: {interval_text(interval.low, interval.high)})" if interval else ""
    verdict = f": {result.verdict}" if result.verdict else ""
    return result.text + bounds + verdict
