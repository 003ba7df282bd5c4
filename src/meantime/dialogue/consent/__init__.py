"""Whether the caller agreed to a write: the evidence, the keypad, and what code vetoes."""
