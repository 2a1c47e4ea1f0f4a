from platecount_common.tables.writing import *  # noqa: F403
