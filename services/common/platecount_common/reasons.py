"""Every reason that an error can give, with what it means. The manual's reference is made from it.

A program acts on the name, which is the `reason` of `google.rpc.ErrorInfo` over gRPC, of the JSON
body over HTTP, and of `PlatecountError` in Python. A released name never changes; a message may.
"""

from enum import Enum, unique

DOMAIN = "platecount"


@unique
class Reason(Enum):
    # Any call
    INTERNAL = "Something unexpected went wrong. The server's log has the request id."
    INVALID_INPUT = "The input is at fault in a way that has no code of its own."
    DEADLINE_EXCEEDED = "The call did not finish before its deadline."
    SERVER_BUSY = "Too many calls are under way. Try again after the wait."
    SERVICE_UNREACHABLE = "A service did not answer."

    # Photos
    PHOTO_UNREADABLE = "The photo's file cannot be opened."
    PHOTO_UNSUPPORTED = "The file is not a picture in a format that is read. RAW is not."
    PHOTO_DAMAGED = "The photo is empty, damaged or cut short."
    PHOTO_TOO_LARGE = "The photo has too many bytes or pixels."
    PHOTO_TOO_SMALL = "The photo has too few pixels to show a plate."
    PHOTO_HAS_PAGES = "The file holds several pictures."

    # Tables of counts, dilutions and CFU methods
    TABLE_UNREADABLE = "The file is neither CSV text nor a workbook that can be opened."
    TABLE_TOO_LARGE = "The table has too many bytes, rows or columns."
    TABLE_LAYOUT_INVALID = "The file does not hold exactly one table, with a row for each plate."
    COLUMN_MISSING = "The table lacks a column that is needed, or that was named."
    COLUMN_NOT_UNDERSTOOD = "A column could change a result. Say what it is."
    COLUMN_REPEATED = "Two columns have the same meaning."
    COLUMN_MEANING_INVALID = "A column cannot have the meaning that was stated for it."
    CELL_INVALID = "A cell holds something that does not fit its column or its row."
    ROWS_DISAGREE = "The rows of one sample or result say different things."
    SUPERSCRIPT_LOST = "A cell of an XLS file may hold a superscript. Save it as XLSX."
    UNIT_UNCLEAR = "An amount's unit is missing, unknown or contradicted."
    NUMBER_UNREADABLE = "The text is not a number, or could be two different ones."
    COUNT_UNREADABLE = "The text is not one plate's count."
    DILUTION_UNREADABLE = "The text is not a dilution, or could be two different ones."
    DILUTION_IS_DATE = "A spreadsheet has turned a dilution into a date or a time."
    AMOUNT_INVALID = "A volume, an area or a time is zero, negative or too large."
    BASIS_INVALID = "What the result is expressed per is unknown, or does not fit its amounts."
    LIMIT_INVALID = "A limit or a grade cannot be applied."
    SERIES_INVALID = "The plates' counts, classes or confirmations are not possible."
    METHOD_UNKNOWN = "There is no method of that name."
    METHOD_INVALID = "A method's file is not valid."

    # Edits to a count
    EDIT_INVALID = "An edit is incomplete, or names a colony, class or place that is not there."

    # Data sets and training
    DATASET_EMPTY = "The folder or the split has no photos with labels."
    DATASET_INVALID = "The data set has errors. `platecount data check` lists them."
    HAND_COUNTS_INVALID = "The table of people's counts does not say who counted what."
    HAND_COUNTS_UNPAIRED = "A plate in that table has no photo, or could have either of two."
    TOO_FEW_SPECIES = "Fewer than two species have enough colonies to train on."
    FOLDER_NOT_EMPTY = "The folder to be written already holds files."

    # Options and files on the command line

    # Models

    # Logging in and permissions

    # Samples, plates and signatures

    # Running an installation
