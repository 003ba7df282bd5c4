import enum


class Risk(enum.StrEnum):
    """What a tool can do to the world. It sets every default of the tool's policy."""

    READ_FAST = "read_fast"
    READ_SLOW = "read_slow"
    WRITE_LOW_RISK = "write_low_risk"
    WRITE_HIGH_RISK = "write_high_risk"
    FINANCIAL = "financial"
    PRODUCTION = "production"


READS = frozenset({Risk.READ_FAST, Risk.READ_SLOW})
