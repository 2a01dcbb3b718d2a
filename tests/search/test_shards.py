from bisect import bisect_right

from hypothesis import given
from hypothesis import strategies as st

from cca_site.site.search import shards
from cca_site.site.search.words import FIELDS, ThreadWords

TOKENS = st.lists(st.sampled_from(["cart", "Cart", "cart_total", "total", "tax/total", "数据", "--"]), unique=True)


def thread(*fields):
    tokens = [" ".join(field).encode() for field in fields]
    return ThreadWords("", 0, "", tokens + [b""] * (len(FIELDS) - len(tokens)))


THREADS = st.lists(st.builds(thread, TOKENS, TOKENS), max_size=2)


def test_a_word_is_at_each_place_of_each_token_that_holds_it():
    listed = shards.revised({}, [], [thread(["cart_total"], ["Cart"]), thread(["cart", "Cart"])])
    assert listed == {"cart": "#$*", "total": "#", "carttotal": "#"}


def test_a_long_step_leaps():
    assert shards.revised({}, [], [thread()] * 500 + [thread([], ["tax"])]) == {"tax": "!!$"}


@given(THREADS, THREADS, THREADS, st.sampled_from([8, 300]))
def test_a_revised_list_is_the_one_that_a_fresh_start_gives(old, new, rest, count):
    start = [thread(["cart"]), *[thread()] * count]
    before, now = start + old + rest, start + new + rest
    assert shards.revised(shards.revised({}, [], before), before, now) == shards.revised({}, [], now)


def test_shards_hold_the_whole_list_in_order():
    listed = {f"{number}": "#" + "$" * (number % 90) for number in range(1000)}
    starts, cut = zip(*shards.cut(listed), strict=True)
    assert len(cut) > 5 and list(shards.joined(cut).items()) == sorted(listed.items())
    assert all(word in cut[bisect_right(starts, word) - 1][0].split() for word in listed)


def test_words_that_start_alike_share_a_shard(monkeypatch):
    monkeypatch.setattr(shards, "SHARD", 8)
    listed = dict.fromkeys(["bag", "cart", "carts", "carttotal", "cash", "tax", "total"], "#")
    cut = [(start, words) for start, (words, _) in shards.cut(listed)]
    assert cut == [("b", "bag cart carts carttotal"), ("cas", "cash tax"), ("to", "total")]
