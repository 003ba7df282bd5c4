"""Tools that are described by a JSON Schema, in place of type hints."""
