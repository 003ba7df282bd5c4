"""What webhooks have yet to send, and the calls whose end they are owed."""
