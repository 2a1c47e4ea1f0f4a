from platecount_common.tables.cells import *  # noqa: F403
