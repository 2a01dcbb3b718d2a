from hypothesis import given
from hypothesis import strategies as st

from cca_site.sources.protobuf import ProtoMessage

FIELDS = st.lists(st.tuples(st.integers(1, 40), st.integers(0, 2**64 - 1) | st.binary(max_size=200)), max_size=8)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encode(fields):
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def test_the_examples_of_the_encoding_guide():
    assert ProtoMessage(bytes.fromhex("089601")).number(1) == 150
    assert ProtoMessage(bytes.fromhex("120774657374696e67")).text(2) == "testing"
    assert ProtoMessage(bytes.fromhex("1a03089601")).message(3).number(1) == 150
    assert ProtoMessage(bytes.fromhex("3206038e029ea705")).numbers(6) == [3, 270, 86942]


@given(FIELDS, st.sampled_from([b"", b"\x0a\x7f", b"\x08\xff", b"\x0f", b"\x0d\1\2\3\4"]))
def test_fields_before_damage_are_kept(fields, tail):
    message = ProtoMessage(encode(fields) + tail)
    for number in range(1, 41):
        values = [value for name, value in fields if name == number]
        assert message.blobs(number) == [value for value in values if isinstance(value, bytes)]
        assert message.number(number) == [0, *(value for value in values if isinstance(value, int))][-1]
