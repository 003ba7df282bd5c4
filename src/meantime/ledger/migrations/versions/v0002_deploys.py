"""What lets another release recognise and judge a write, and the preface of its read-back."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_MASK = "**********"


def upgrade() -> None:
    # Each has a default or may be null, so a node of the earlier release can go on inserting.
    op.add_column(
        "meantime_operations", sa.Column("preface", sa.Text, nullable=False, server_default="")
    )
    for name in ("identity", "formerly", "ran_under"):
        op.add_column("meantime_operations", sa.Column(name, sa.JSON))
    _drop_spent_secrets()


def _drop_spent_secrets() -> None:
    """The first release kept a secret in `given` for good. `arguments` has it masked."""
    json_columns = (sa.column(name, sa.JSON) for name in ("given", "arguments"))
    table = sa.table(
        "meantime_operations", *map(sa.column, ("id", "state", "due_at")), *json_columns
    )
    c, db = table.c, op.get_bind()
    left_to_operator = (c.state == "unknown") & c.due_at.is_(None)
    spent = sa.select(c.id, c.given, c.arguments).where(
        c.state.in_(["succeeded", "failed", "cancelled"]) | left_to_operator,
        sa.cast(c.arguments, sa.Text).contains(_MASK),
    )
    for key, given, arguments in db.execute(spent).all():
        masked = {n: v for n, v in arguments.items() if n in given and _MASK in json.dumps(v)}
        db.execute(table.update().where(c.id == key).values(given=given | masked))
