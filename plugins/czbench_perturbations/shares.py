"""How many documents a share stands for."""

from decimal import ROUND_HALF_UP, Decimal


def count_of(share: float, total: int) -> int:
    """To the nearest document, halves up. In decimal, so that 0.35 of 10 is 4."""
    return int((Decimal(repr(share)) * total).to_integral_value(ROUND_HALF_UP))
