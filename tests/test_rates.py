import pytest

from cca_site.model import Rates


def test_dollars_become_whole_millionths():
    prices = {"input": 3, "output": 0.29, "cache_read": 0, "cache_write": 3.75, "reasoning": 9}
    assert Rates.from_dollars(prices) == Rates(3_000_000, 290_000, 0, 3_750_000)


@pytest.mark.parametrize("price", [None, "3", -1, 1e6, float("nan"), float("inf"), {}])
def test_a_price_that_cannot_be_is_unknown(price):
    assert Rates.from_dollars({"input": 1, "output": 2, "cache_read": price}) == Rates(1_000_000, 2_000_000)
    assert Rates.from_dollars({"input": 1, "output": price}) is None
    assert Rates.from_dollars({"input": price, "output": 2}) is None
