"""When a count cannot stand by itself, and what a person may say that the plate is.

A flag only asks. Until a person answers, the plate is undecided and gives no number.
"""

from typing import NamedTuple

from platecount.v1.records_pb2 import HandCount, Reading
from platecount_common.cfu.methods import Method
from platecount_common.errors import BadInputError, StateError
from platecount_common.plate.results import PlateResult

COUNTABLE, NO_GROWTH, TOO_NUMEROUS, SPREADER = "countable", "no_growth", "too_numerous", "spreader"
UNCOUNTABLE = (TOO_NUMEROUS, SPREADER)
UNDECIDED = "undecided"
OVERGROWN_FLAGS = {"too_numerous", "confluent"}


class Question(NamedTuple):
    text: str = ""
    choices: tuple[str, ...] = ()


TOO_DARK = Question("The photo is too dark to be understood: retake it, or count it by hand.")
NO_DISH = Question("No dish was found: draw the dish, retake the photo, or count it by hand.")
OVERGROWN = Question(
    "It may be overgrown: say whether it is countable, too numerous or a spreader.",
    (COUNTABLE, *UNCOUNTABLE),
)
DOUBTFUL_ZERO = Question(
    "No colony is counted, but growth cannot be ruled out: say whether anything grew.",
    (NO_GROWTH, *UNCOUNTABLE),
)
PART_OR_WHOLE = Question(
    "Part of the agar was excluded: say whether the count by hand is of the rest (its share) or of"
    " the whole plate (a share of 1)."
)


def about_photo(result: PlateResult, method: Method | None) -> Question:
    """`result` has the review's edits, so drawing the dish or excluding a spreader is an answer."""
    if "too_dark" in result.flags:
        return TOO_DARK
    if "no_dish" in result.flags:
        return NO_DISH
    spreading = method is not None and result.confluent_share > method.spreader_share
    if spreading or OVERGROWN_FLAGS.intersection(result.flags):
        return OVERGROWN if result.count else OVERGROWN._replace(choices=DOUBTFUL_ZERO.choices)
    if not result.count and (result.flags or result.region_share < 1):
        return DOUBTFUL_ZERO
    return Question()


def about_hand_count(hand: HandCount, replaced_share: float) -> Question:
    is_stated = hand.HasField("share") or hand.condition
    return PART_OR_WHOLE if 0 < replaced_share < 1 and not is_stated else Question()


def check(reading: Reading, finding: str) -> None:
    """Raises unless a person who says this may accept the reading."""
    if reading.question and not (reading.choices and finding):
        answers = f" The finding is one of {', '.join(reading.choices)}." * bool(reading.choices)
        raise StateError(f"the plate cannot be accepted as it is. {reading.question}{answers}")
    if finding and reading.HasField("hand_count"):
        raise BadInputError("a count by hand needs no finding: change the count itself")
    allowed = (COUNTABLE if reading.count else NO_GROWTH, *UNCOUNTABLE)
    if finding and finding not in allowed:
        raise BadInputError(
            f"with a count of {reading.count}, the finding is one of {', '.join(allowed)}"
        )


def condition(reading: Reading, finding: str) -> str:
    if finding:
        return finding if finding in UNCOUNTABLE else ""
    return UNDECIDED if reading.question else reading.hand_count.condition
