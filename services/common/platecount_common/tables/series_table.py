# ruff: noqa
from platecount_common.tables.series import (
    SERIES_COLUMNS as SHARED,
    SeriesRows as Listed,
    SeriesTable,
    shared_value as agreed,
)
