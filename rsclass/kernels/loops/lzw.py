"""TIFF's LZW. A code's string is never built: it is copied from where it was last written."""

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import LZW_CODES, Bits
from rsclass.kernels.loops.lanes import Pointer, copy_vector, inline

_CLEAR = 256
_END = 257
_FIRST_STRING = 258
_NARROWEST = 9
_WIDEST = 12


@inline
def _code_at(data: Pointer, bit: int, width: int) -> int:
    at = bit >> 3
    three_bytes = data[at] * 65536 + data[at + 1] * 256 + data[at + 2]
    return (three_bytes >> (24 - width - (bit & 7))) & ((1 << width) - 1)


def decode(bits: Bits, out: Pointer, enough: int, starts: Pointer, lengths: Pointer, reached: Pointer) -> None:
    """Decode up to the first clear code past `bits.pause` or past `enough` bytes of `out`.

    `starts` and `lengths` say where each code's string lies in `out`, which begins with the single bytes. `reached`
    gets the end of the output, and the bit to go on from: -1 after the last code, or at one that is damaged.
    """
    bit = bits.first
    end = _CLEAR
    width = _NARROWEST
    newest = _FIRST_STRING
    reached[1] = -1
    while bit + width <= bits.stop:
        code = _code_at(bits.data, bit, width)
        bit += width
        if code == _CLEAR:
            if bit > bits.pause or end > enough:
                reached[1] = bit
                break
            width = _NARROWEST
            newest = _FIRST_STRING
            continue
        if code == _END or code >= newest or newest == LZW_CODES:
            break
        start = starts[code]
        length = lengths[code]
        copy_vector(out, start, end)
        for done in range(WIDTH, length, WIDTH):
            copy_vector(out, start + done, end + done)
        if code == newest - 1:  # its last byte is the first that was just written
            out[end + length - 1] = out[start + length - 1]
        starts[newest] = end
        lengths[newest] = length + 1
        end += length
        newest += 1
        if newest == 1 << width and width < _WIDEST:
            width += 1
    reached[0] = end
