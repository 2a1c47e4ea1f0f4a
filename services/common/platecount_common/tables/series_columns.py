from platecount_common.tables.columns import TableSchema as Kind  # noqa: F401
from platecount_common.tables.columns import meaning_of_unfamiliar as unfamiliar  # noqa: F401
