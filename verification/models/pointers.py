from typing import Any

from django.db import models


def pointer(to: Any, null: bool = False, indexed: bool = False) -> Any:
    """A reference to a row that outlives this one.

    It has no database constraint: checking one on deletion needs an index, and these columns are
    in the tables that a run writes thousands of rows a second to.
    """
    return models.ForeignKey(
        to, models.DO_NOTHING, null=null, db_constraint=False, db_index=indexed, related_name="+"
    )
