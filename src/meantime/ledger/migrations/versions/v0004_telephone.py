"""Telephone calls that another node may take up, and calls back."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "meantime_telephone_calls",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("leg", sa.Integer, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("sealed", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Index("meantime_telephone_calls_by_subject", "subject"),
    )
    op.create_table(
        "meantime_call_backs",
        sa.Column("operation_id", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("key", sa.Text),
        sa.Column("dialled_at", sa.Double),
        sa.Column("result", sa.Text),
        sa.Index("meantime_call_backs_by_subject", "subject"),
        sa.Index("meantime_call_backs_by_key", "key"),
        sa.Index("meantime_call_backs_by_result", "result", "dialled_at"),
    )
    op.create_table(
        "meantime_call_back_refusals",
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("refused_at", sa.Double, nullable=False),
    )
    op.create_index("meantime_by_news", "meantime_operations", ["delivery", "settled_at"])
