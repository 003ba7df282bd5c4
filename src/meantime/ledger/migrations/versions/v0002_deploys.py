"""What lets another release recognise and judge a write, and the preface of its read-back."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # Each has a default or may be null, so a node of the earlier release can go on inserting.
    op.add_column(
        "meantime_operations", sa.Column("preface", sa.Text, nullable=False, server_default="")
    )
    for name in ("identity", "formerly", "ran_under"):
        op.add_column("meantime_operations", sa.Column(name, sa.JSON))
