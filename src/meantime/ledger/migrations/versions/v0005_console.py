"""Full-text search, a write's history, why it awaits approval, and writes yet to be counted.

Servers put the conversations that are already there into the new index, a batch at a time. Doing
it here would lock a large ledger for minutes, and miss those that older nodes go on recording.
"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

# `terms` is already split and folded, so each database is given its plainest parser.
_FULL_TEXT = {
    "sqlite": (
        """CREATE VIRTUAL TABLE meantime_search USING fts5(
            terms, content=meantime_passages, content_rowid=number, tokenize=ascii, columnsize=0
        )""",
        """CREATE TRIGGER meantime_search_add AFTER INSERT ON meantime_passages BEGIN
            INSERT INTO meantime_search (rowid, terms) VALUES (new.number, new.terms);
        END""",
        """CREATE TRIGGER meantime_search_remove AFTER DELETE ON meantime_passages BEGIN
            INSERT INTO meantime_search (meantime_search, rowid, terms)
            VALUES ('delete', old.number, old.terms);
        END""",
    ),
    "postgresql": (
        """ALTER TABLE meantime_passages ADD COLUMN meantime_search_vector tsvector
            GENERATED ALWAYS AS (to_tsvector('simple', terms)) STORED""",
        "CREATE INDEX meantime_search ON meantime_passages USING gin (meantime_search_vector)",
    ),
}


def upgrade() -> None:
    op.add_column("meantime_operations", sa.Column("approval_reason", sa.Text))
    op.create_index("meantime_audit_by_operation", "meantime_audit", ["operation_id"])
    op.create_table(
        "meantime_uncounted_writes",
        sa.Column("operation_id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("began_at", sa.Double, nullable=False),
    )
    op.create_table(
        "meantime_passages",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("until", sa.Double),
        sa.Column("terms", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    for name, columns in (
        ("conversation", ["conversation_id", "source"]),
        ("source", ["source"]),
        ("expiry", ["until"]),
    ):
        op.create_index(f"meantime_passages_by_{name}", "meantime_passages", columns)
    unindexed = sa.text("labels != ''")
    op.create_index(
        "meantime_conversations_unindexed",
        "meantime_conversations",
        ["started_at"],
        sqlite_where=unindexed,
        postgresql_where=unindexed,
    )
    for statement in _FULL_TEXT[op.get_bind().dialect.name]:
        op.execute(statement)
