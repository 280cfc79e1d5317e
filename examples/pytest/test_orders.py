"""Run with `pytest`, with the wheel from `make packages` installed and `gcm` on PATH."""

import pytest

ORDERS = [{"id": number, "cents": number % 500} for number in range(20_000)]


def revenue(orders):
    return sum(order["cents"] for order in orders if order["cents"] < 100)


@pytest.mark.gcm_budget("alloc.bytes < 1MB", "pause.max < 100ms")
def test_revenue():
    assert revenue(ORDERS) == 198_000


def test_lookup_makes_no_garbage(gcm_budget):
    index = {order["id"]: order for order in ORDERS}
    with gcm_budget("alloc.bytes/op < 1", ops=len(ORDERS)):
        for order in ORDERS:
            assert index[order["id"]] is order
