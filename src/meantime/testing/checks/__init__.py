"""What must hold after a run, judged from its events and its ledger."""
