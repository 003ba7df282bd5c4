"""The language of the call in which a write was asked for."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    # It has a default, so a node of an earlier release can go on inserting.
    op.add_column(
        "meantime_operations", sa.Column("language", sa.Text, nullable=False, server_default="und")
    )
