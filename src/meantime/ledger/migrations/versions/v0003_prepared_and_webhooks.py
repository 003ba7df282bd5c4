"""A write's prepared values, and what webhooks have yet to send."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for name in ("prepared", "prepared_types"):
        op.add_column("meantime_operations", sa.Column(name, sa.JSON))
    op.create_table(
        "meantime_webhook_cursors",
        sa.Column("endpoint", sa.Text, primary_key=True),
        sa.Column("chain", sa.Integer, primary_key=True),
        sa.Column("position", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "meantime_webhook_messages",
        sa.Column("endpoint", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("chain", sa.Integer, nullable=False),
        sa.Column("position", sa.BigInteger, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("error", sa.Text),
        sa.Index("meantime_webhooks_by_due", "endpoint", "due_at"),
        sa.Index("meantime_webhooks_by_entry", "chain", "position"),
    )
    op.create_table(
        "meantime_open_calls",
        sa.Column("conversation_id", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("tenant", sa.Text),
        sa.Column("caller", sa.Text),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
    )
