"""The part of a read-back that comes before its question."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # With a default, a node of the earlier release that is still running can go on inserting.
    op.add_column(
        "meantime_operations", sa.Column("preface", sa.Text, nullable=False, server_default="")
    )
