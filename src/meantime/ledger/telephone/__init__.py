"""What the ledger keeps for the telephone: calls in progress, and calls back."""
