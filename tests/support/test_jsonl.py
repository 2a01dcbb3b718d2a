import json
from functools import partial

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cca_site.support import jsonl
from cca_site.support.errors import CcaError


class Part(msgspec.Struct):
    size: int = 0
    name: str = ""


class Whole(msgspec.Struct):
    id: str
    parts: list[Part] = []


decode_whole = msgspec.json.Decoder(Whole).decode


def parse(*lines, decode=jsonl.decode_object, fallback=None):
    problems = {}
    return list(jsonl.parse_lines(lines, problems, decode, fallback)), problems


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"text\n", "lines that are not JSON"),
        (b"\x00\xff\n", "lines that are not JSON"),
        (b'{"a": "to', "unfinished last lines"),
        (b"[1]\n", "records of an unexpected shape"),
        (b'{"a":' + b"[" * 200_000 + b"]" * 200_000 + b"}\n", "lines nested too deeply"),
    ],
    ids=["text", "binary", "torn", "array", "deep"],
)
def test_a_bad_line_costs_only_itself(line, cause):
    assert parse(b'{"n":1}\n', line, b'{"n":3}\n') == ([(1, {"n": 1}), (3, {"n": 3})], {cause: 1})


def test_marks_of_other_editors_are_no_problem():
    assert parse(b'\xef\xbb\xbf{"n":1}\r\n', b"\r\n", b" \n") == ([(1, {"n": 1})], {})


@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "\\", "ud83d", "\U0001f600", "a", '"'])).map("".join))
def test_only_lone_surrogates_are_replaced(text):
    expected = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert parse(json.dumps({"a": text}).encode())[0] == [(1, {"a": expected})]


def test_bytes_that_are_not_utf8_are_replaced():
    assert parse(b'{"a":"caf\xe9"}') == ([(1, {"a": "caf\ufffd"})], {"invalid characters replaced": 1})


def test_mending_leaves_out_only_the_odd_values():
    lines = (b'{"id":"a","parts":[{"size":"big","name":"x"},7,{"size":2}]}', b'{"id":1}', b"3")
    records, problems = parse(*lines, decode=decode_whole, fallback=partial(jsonl.mend, decode_whole))
    assert records == [(1, Whole("a", [Part(0, "x"), Part(2)]))]
    assert problems == {"records with a field of an unexpected type": 1, "records of an unexpected shape": 2}


def test_mending_reads_whole_numbers_however_they_are_written():
    line = b'{"id":"a","parts":[{"size":10.0},{"size":"10"},{"size":10.5}]}'
    assert jsonl.mend(decode_whole, line) == Whole("a", [Part(10), Part(10), Part(0)])


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE", 1 << 20)
    path = tmp_path / "long.jsonl"
    path.write_bytes(b"{}\n" + b" " * (2 << 20))
    with pytest.raises(CcaError, match=r"long\.jsonl: line 2 is past the limit of 1 MB"):
        list(jsonl.records(path, {}, jsonl.decode_object))


def test_a_long_file_keeps_its_line_numbers_around_damage(tmp_path):
    lines = [b'{"n":%d,"pad":"%s"}\n' % (number, b"x" * 200) for number in range(1, 2001)]
    lines[0], lines[700], lines[1500] = b"\xef\xbb\xbf" + lines[0], b"\n", b"{}junk\n"
    path, problems = tmp_path / "long.jsonl", {}
    path.write_bytes(b"".join(lines) + b'{"n":')
    found = [(line, record["n"]) for line, record in jsonl.records(path, problems, jsonl.decode_object)]
    assert found == [(number, number) for number in range(1, 2001) if number not in (701, 1501)]
    assert problems == {"lines that are not JSON": 1, "unfinished last lines": 1}


def one_by_one(path, problems, decode):
    with open(path, "rb") as file:
        yield from jsonl.parse_lines(jsonl.bounded_lines(file, path), problems, decode)


@pytest.mark.parametrize("read", [jsonl.records, one_by_one])
def test_a_line_that_is_finished_during_a_read_shifts_no_number(tmp_path, read):
    path = tmp_path / "live.jsonl"
    path.write_bytes(b'{"n":1}\n{"n":2}')
    found = read(path, {}, jsonl.decode_object)
    seen = [next(found), next(found)]
    with path.open("ab") as file:
        file.write(b'\n{"n":3}\n')
    assert all(line == record["n"] for line, record in [*seen, *found])


PIECES = [b"{}", b'{"a":"%s"}' % (b"x" * 700), b'{"a":"\xff"}', b"{", b"[]", b"\xef\xbb\xbf", b" ", b"\r", *[b"\n"] * 3]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map(b"".join))
def test_batches_read_what_single_lines_do(tmp_path_factory, data):
    path, batched, single = tmp_path_factory.getbasetemp() / "any.jsonl", {}, {}
    path.write_bytes(data)
    assert list(jsonl.records(path, batched, jsonl.decode_object)) == list(
        one_by_one(path, single, jsonl.decode_object)
    )
    assert batched == single


@given(st.lists(st.sampled_from([b"a.b", b"axb", b"a", b".b", b"\xff", b"\n", b"\r\n"]), max_size=40).map(b"".join))
def test_marked_lines_are_found_wherever_a_block_ends(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "marked.jsonl"
    path.write_bytes(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jsonl, "_BATCH", 5)
        assert list(jsonl.lines_with(path, "a.b")) == [line for line in data.splitlines() if b"a.b" in line]


@pytest.mark.parametrize(
    ("line", "numbers", "problems"),
    [
        (b'{"n":1,"text":"}{ \xc3\xa9"}{"n":2}{"n":3}\r\n', [1, 2, 3], {}),
        (b'{"n":1}{"n":', [1], {"unfinished last lines": 1}),
        (b'{"n":1,"text":"}{\n', [], {"lines that are not JSON": 1}),
    ],
)
def test_records_with_no_line_end_between_them(tmp_path, line, numbers, problems):
    path, found = tmp_path / "joined.jsonl", {}
    path.write_bytes(line)
    assert [(at, record["n"]) for at, record in jsonl.records(path, found, jsonl.decode_object)] == [
        (1, number) for number in numbers
    ]
    assert found == problems
