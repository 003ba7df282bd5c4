"""A write's record and states, and what the ledger must do for it."""
