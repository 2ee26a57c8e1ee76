"""PNG files whose pixels are Huffman-coded, with no search for repeats.

A photo's grain hardly ever repeats, so these files are as small as zlib's. They are written several times as fast,
and their bytes depend on no library's version or processor, which lets a record remake them.
"""

import heapq
import struct
import zlib
from functools import cache
from typing import Any

import numpy as np

from morphset.support.arrays import RGB, Array
from morphset.support.compiled import inlined, kernel

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_ZLIB_HEADER = b"\x78\x01"
_AVERAGE_FILTER = 3
_END_OF_BLOCK = 256
_LONGEST_CODE = 15


def huffman_png(image: RGB) -> bytes:
    height, width = image.shape[:2]
    rows = _filtered(np.require(image, requirements=["C", "W"]).reshape(height, width * 3)).ravel()
    compressed = _ZLIB_HEADER + _deflate(rows) + struct.pack(">I", zlib.adler32(rows.data))
    header = struct.pack(">II5B", width, height, 8, 2, 0, 0, 0)  # 8-bit RGB, not interlaced
    return _SIGNATURE + _chunk(b"IHDR", header) + _chunk(b"IDAT", compressed) + _chunk(b"IEND", b"")


def _chunk(kind: bytes, content: bytes) -> bytes:
    checksum = zlib.crc32(content, zlib.crc32(kind))
    return b"".join([struct.pack(">I", len(content)), kind, content, struct.pack(">I", checksum)])


@kernel
def _filtered(rows: Array) -> Array:
    """Each row starts with its filter's number. A value is stored less the mean of those left of it and above it."""
    height, length = rows.shape
    filtered = np.empty((height, length + 1), np.uint8)
    above = np.zeros(length, np.uint8)
    for y in range(height):
        row, out = rows[y], filtered[y]
        out[0] = _AVERAGE_FILTER
        for x in range(3):
            out[x + 1] = row[x] - above[x] // 2
        for x in range(length - 3):
            out[x + 4] = row[x + 3] - (np.uint16(row[x]) + np.uint16(above[x + 3])) // 2
        above = row
    return filtered


def _deflate(data: Array) -> bytes:
    """One block with a code of its own, as in section 3.2.7 of RFC 1951."""
    lengths = _code_lengths(_counts(data))
    # Each field is a value and its number of bits: the last block; its own code; 257 symbols; 1 distance; 19 lengths.
    fields = [(1, 1), (2, 2), (0, 5), (0, 5), (15, 4)]
    # The code's lengths are coded in their turn. The three symbols for runs go unused, and 0 to 15 take 4 bits each.
    fields += [(0, 3)] * 3 + [(4, 3)] * 16
    fields += [(_reversed(length, 4), 4) for length in [*lengths, 1]]
    codes = list(zip(_canonical_codes(lengths), lengths, strict=True))
    return _pack(np.array(fields, np.uint64), np.array(codes, np.uint64), data).tobytes()


@kernel
def _counts(data: Array) -> Array:
    counts = np.zeros(_END_OF_BLOCK + 1, np.int64)
    for value in data:
        counts[value] += 1
    return counts


def _code_lengths(counts: Array) -> list[int]:
    """Rare symbols are counted as commoner than they are, until no code is longer than the format allows."""
    rarest = int(counts.sum()) // 2**13 + 1
    while max(lengths := _huffman_lengths(np.maximum(counts, rarest))) > _LONGEST_CODE:
        rarest *= 2
    return lengths


def _huffman_lengths(counts: Array) -> list[int]:
    groups = [(int(count), [symbol]) for symbol, count in enumerate(counts)]
    heapq.heapify(groups)
    lengths = [0] * len(counts)
    while len(groups) > 1:
        first_count, first = heapq.heappop(groups)
        second_count, second = heapq.heappop(groups)
        for symbol in first + second:
            lengths[symbol] += 1
        heapq.heappush(groups, (first_count + second_count, first + second))
    return lengths


def _canonical_codes(lengths: list[int]) -> list[int]:
    """Codes count up in order of length and then of symbol, so that the lengths alone define them."""
    codes = [0] * len(lengths)
    code = previous_length = 0
    for length, symbol in sorted((length, symbol) for symbol, length in enumerate(lengths)):
        code <<= length - previous_length
        codes[symbol] = _reversed(code, length)
        code += 1
        previous_length = length
    return codes


@cache
def _reversed(code: int, length: int) -> int:
    """A code is written from its first bit, and every other field from its last."""
    return int(f"{code:0{length}b}"[::-1], 2)


@kernel
def _pack(fields: Array, codes: Array, data: Array) -> Array:
    """The header's fields, each byte's code and the end of the block, as one run of bits."""
    words = np.zeros((len(fields) + len(data) + 1) * _LONGEST_CODE // 32 + 2, np.uint32)
    state = np.uint64(0), np.uint64(0), np.uint64(0)
    for index in range(len(fields)):
        state = _append(words, state, fields[index, 0], fields[index, 1])
    for pair in range(len(data) // 2):  # two codes at a time, since each step waits for the one before
        first, second = data[2 * pair], data[2 * pair + 1]
        both = codes[first, 0] | codes[second, 0] << codes[first, 1]
        state = _append(words, state, both, codes[first, 1] + codes[second, 1])
    if len(data) % 2:
        state = _append(words, state, codes[data[-1], 0], codes[data[-1], 1])
    pending, pending_bits, done = _append(words, state, codes[_END_OF_BLOCK, 0], codes[_END_OF_BLOCK, 1])
    words[done] = pending
    return words.view(np.uint8)[: np.int64(done) * 4 + (np.int64(pending_bits) + 7) // 8]


@inlined
def _append(words: Array, state: Any, value: Any, bits: Any) -> Any:
    """`state` is the bits that do not fill a word yet, their number, and the number of full words."""
    pending, pending_bits, done = state
    pending |= value << pending_bits
    pending_bits += bits
    words[done] = pending
    full = pending_bits >> np.uint64(5)  # 1 or 0; a branch here would often be mispredicted
    return pending >> full * np.uint64(32), pending_bits & np.uint64(31), done + full
