"""The tables as the newest migration leaves them. A change here needs a migration."""

import sqlalchemy as sa

from meantime.core.writes.identity import digest

metadata = sa.MetaData()
_JSON = sa.JSON(none_as_null=True)
_LONGEST_TENANT = 200

operations = sa.Table(
    "meantime_operations",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("occurrence", sa.Integer, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("tenant", sa.Text),
    sa.Column("caller", _JSON, nullable=False),
    sa.Column("conversation_id", sa.Text, nullable=False),
    sa.Column("call_id", sa.Text, nullable=False),
    sa.Column("tool", sa.Text, nullable=False),
    sa.Column("given", _JSON, nullable=False),
    sa.Column("arguments", _JSON, nullable=False),
    sa.Column("binding", sa.Text, nullable=False),
    sa.Column("resource", sa.Text),
    sa.Column("read_back", sa.Text, nullable=False),
    sa.Column("additional", sa.Boolean, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("reason", sa.Text),
    sa.Column("needs_confirmation", sa.Boolean, nullable=False),
    sa.Column("confirmed", sa.Boolean, nullable=False),
    sa.Column("approvals_needed", sa.Integer, nullable=False),
    sa.Column("approver_role", sa.Text),
    sa.Column("approval_seconds", sa.Double, nullable=False),
    sa.Column("approvers", _JSON, nullable=False),
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("attempted_at", sa.Double),
    sa.Column("in_doubt", sa.Boolean, nullable=False),
    sa.Column("outcome", _JSON),
    sa.Column("delivery", sa.Text),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("ready_at", sa.Double),
    sa.Column("settled_at", sa.Double),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Column("due_at", sa.Double),
    sa.Column("held_until", sa.Double, nullable=False),
    sa.Column("hand_at", sa.Double),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("preface", sa.Text, nullable=False, server_default=""),
    sa.Column("identity", _JSON),
    sa.Column("formerly", _JSON),
    sa.Column("ran_under", _JSON),
    sa.Column("prepared", _JSON),
    sa.Column("prepared_types", _JSON),
    sa.Column("approval_reason", sa.Text),
    sa.Column("language", sa.Text, nullable=False, server_default="und"),
    sa.UniqueConstraint("fingerprint", "occurrence", name="meantime_once"),
    sa.Index("meantime_by_subject", "subject", "state", "settled_at"),
    sa.Index("meantime_by_state", "state", "created_at"),
    sa.Index("meantime_by_delivery", "subject", "delivery", "settled_at"),
    sa.Index("meantime_by_resource", "resource", "state", "subject", "settled_at"),
    sa.Index("meantime_by_due", "due_at"),
    sa.Index("meantime_by_hand", "hand_at"),
    sa.Index("meantime_by_stage", "delivery", "created_at"),
    sa.Index("meantime_by_conversation", "conversation_id"),
    sa.Index("meantime_by_news", "delivery", "settled_at"),
)
ADDED_SINCE_FIRST_FORMAT = (
    *("preface", "identity", "formerly", "ran_under"),
    *("prepared", "prepared_types", "approval_reason", "language"),
)

# The tip of each hash chain. There are several, so that writers need not wait for each other.
chains = sa.Table(
    "meantime_audit_chains",
    metadata,
    sa.Column("chain", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("length", sa.BigInteger, nullable=False),
    sa.Column("hash", sa.Text, nullable=False),
)

# Triggers refuse updates and deletes. Nothing here is personal to a caller.
audit = sa.Table(
    "meantime_audit",
    metadata,
    sa.Column("chain", sa.Integer, primary_key=True),
    sa.Column("position", sa.BigInteger, primary_key=True),
    sa.Column("at", sa.Text, nullable=False),
    sa.Column("event", sa.Text, nullable=False),
    sa.Column("tenant", sa.Text),
    sa.Column("conversation_id", sa.Text),
    sa.Column("operation_id", sa.Text),
    sa.Column("tool", sa.Text),
    sa.Column("operator", sa.Text),
    # For an erasure: how many entries lost their details.
    sa.Column("erased", sa.BigInteger),
    sa.Column("details_digest", sa.Text),
    sa.Column("hash", sa.Text, nullable=False),
    sa.Index("meantime_audit_by_time", "at"),
    sa.Index("meantime_audit_by_operation", "operation_id"),
)

# The chain holds only a salted digest of these, so a row can go and leave it whole.
details = sa.Table(
    "meantime_audit_details",
    metadata,
    sa.Column("chain", sa.Integer, primary_key=True),
    sa.Column("position", sa.BigInteger, primary_key=True),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("salt", sa.Text, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
    sa.Index("meantime_details_by_subject", "subject"),
)

UNINDEXED = sa.text("labels != ''")

# In the tables below, a tenant is a `tenant_key`, which is empty for none.
conversations = sa.Table(
    "meantime_conversations",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),
    # What the first release searched. They are emptied once the conversation has its passages.
    sa.Column("labels", sa.Text, nullable=False),
    sa.Column("words", sa.Text, nullable=False),
    # When the words of its events go.
    sa.Column("words_until", sa.Double),
    # When its node last wrote. With no reason and no recent write, that node has died.
    sa.Column("seen_at", sa.Double, nullable=False),
    sa.Column("reason", sa.Text),
    sa.Column("caller", sa.Text),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("first_subject", sa.Text, nullable=False),
    sa.Index("meantime_conversations_by_time", "tenant", "started_at", "id"),
    sa.Index("meantime_conversations_by_reason", "reason", "tenant", "started_at", "id"),
    sa.Index("meantime_conversations_by_subject", "subject"),
    sa.Index("meantime_conversations_by_first_subject", "first_subject"),
    sa.Index("meantime_conversations_by_expiry", "words_until"),
    sa.Index(
        "meantime_conversations_unindexed",
        "started_at",
        sqlite_where=UNINDEXED,
        postgresql_where=UNINDEXED,
    ),
)

# What a search looks through. Rows are added and deleted, never changed. Each database has its own
# index of `terms`, under names that begin with `meantime_search`, which only the migration makes.
passages = sa.Table(
    "meantime_passages",
    metadata,
    sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("conversation_id", sa.Text, nullable=False),
    # A write's id, or the name of a part of the conversation.
    sa.Column("source", sa.Text, nullable=False),
    # For what is kept only as long as a transcript.
    sa.Column("until", sa.Double),
    sa.Column("terms", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Index("meantime_passages_by_conversation", "conversation_id", "source"),
    sa.Index("meantime_passages_by_source", "source"),
    sa.Index("meantime_passages_by_expiry", "until"),
)

# Apart from the conversations, so that a search need not read it.
summaries = sa.Table(
    "meantime_summaries",
    metadata,
    sa.Column("conversation_id", sa.Text, primary_key=True),
    sa.Column("summary", sa.Text, nullable=False),
)

# Each is two JSON objects: what happened, and what was said or passed, if that is stored.
events = sa.Table(
    "meantime_events",
    metadata,
    sa.Column("conversation_id", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("event", sa.Text, nullable=False),
    sa.Column("words", sa.Text),
)

# Kept for minutes, so that a caller who is cut off can go on through another node.
turns = sa.Table(
    "meantime_turns",
    metadata,
    sa.Column("conversation_id", sa.Text, primary_key=True),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Column("turns", sa.Text, nullable=False),
)

# Counts for the `seconds` from `start`, by tool. Nothing here is personal.
figures = sa.Table(
    "meantime_figures",
    metadata,
    sa.Column("tenant", sa.Text, primary_key=True),
    sa.Column("seconds", sa.Integer, primary_key=True),
    sa.Column("start", sa.BigInteger, primary_key=True),
    sa.Column("counts", _JSON, nullable=False),
)

# Writes that the figures will count when they end, under the time at which their call began.
uncounted_writes = sa.Table(
    "meantime_uncounted_writes",
    metadata,
    sa.Column("operation_id", sa.Text, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("began_at", sa.Double, nullable=False),
)

# What one node tells the others about a telephone call, for a minute or two.
notes = sa.Table(
    "meantime_notes",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Index("meantime_notes_by_expiry", "expires_at"),
)

# How far each webhook has read each chain of the audit. An endpoint is a digest of its URL.
webhook_cursors = sa.Table(
    "meantime_webhook_cursors",
    metadata,
    sa.Column("endpoint", sa.Text, primary_key=True),
    sa.Column("chain", sa.Integer, primary_key=True),
    sa.Column("position", sa.BigInteger, nullable=False),
)

# Those not yet accepted. Each points to an audit entry, and holds nothing personal itself.
webhook_messages = sa.Table(
    "meantime_webhook_messages",
    metadata,
    sa.Column("endpoint", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    # As much of the URL as is safe to show.
    sa.Column("address", sa.Text, nullable=False),
    sa.Column("type", sa.Text, nullable=False),
    sa.Column("chain", sa.Integer, nullable=False),
    sa.Column("position", sa.BigInteger, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    # Null once it is left to an operator.
    sa.Column("due_at", sa.Double),
    sa.Column("error", sa.Text),
    sa.Index("meantime_webhooks_by_due", "endpoint", "due_at"),
    sa.Index("meantime_webhooks_by_entry", "chain", "position"),
)

# Calls whose end a webhook is owed, so that another node can report it if theirs dies.
open_calls = sa.Table(
    "meantime_open_calls",
    metadata,
    sa.Column("conversation_id", sa.Text, primary_key=True),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("tenant", sa.Text),
    sa.Column("caller", sa.Text),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("seen_at", sa.Double, nullable=False),
)

# What another node needs to go on with a telephone call, encrypted, for as long as the call lasts.
telephone_calls = sa.Table(
    "meantime_telephone_calls",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    # Counts the call's streams, so that a node which has lost the call cannot write over the next.
    sa.Column("leg", sa.Integer, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("sealed", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Index("meantime_telephone_calls_by_subject", "subject"),
)

# The attempts to ring a caller about one write. No telephone number is stored.
call_backs = sa.Table(
    "meantime_call_backs",
    metadata,
    sa.Column("operation_id", sa.Text, primary_key=True),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    # When to consider it next, if ever.
    sa.Column("due_at", sa.Double),
    # The latest attempt, which the caller's other writes may share.
    sa.Column("key", sa.Text),
    sa.Column("dialled_at", sa.Double),
    sa.Column("result", sa.Text),
    sa.Index("meantime_call_backs_by_subject", "subject"),
    sa.Index("meantime_call_backs_by_key", "key"),
    sa.Index("meantime_call_backs_by_result", "result", "dialled_at"),
)

call_back_refusals = sa.Table(
    "meantime_call_back_refusals",
    metadata,
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("refused_at", sa.Double, nullable=False),
)


def tenant_key(tenant: str | None) -> str:
    """One that an index would refuse must not hold up the rest of its batch."""
    tenant = tenant or ""
    return tenant if len(tenant) <= _LONGEST_TENANT and tenant.isprintable() else digest(tenant)
