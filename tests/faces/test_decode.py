"""Odd metadata, deep samples and HDR give the clean photo's pixels."""

import io
import struct
import zlib
from contextlib import suppress
from functools import cache

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms

from morphset.faces.decode import PhotoRejected, decode
from tests.helpers import difference, photo

SRGB_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
SRGB_TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])


@cache
def clean():
    return np.array(Image.open(photo(1)).resize((96, 128)))


def clean_grey():
    return np.array(Image.fromarray(clean()).convert("L"))


def saved(pixels, format, **options):
    Image.fromarray(pixels).save(out := io.BytesIO(), format, **options)
    return out.getvalue()


def exif_with(*entries, rest=b"", orientation=(274, 3, 1, b"\6\0")):
    """A block that says to turn the photo, with further entries of tag, type, count and value."""
    packed = [struct.pack("<HHI4s", *entry) for entry in (orientation, *entries)]
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(packed)) + b"".join(packed) + bytes(4) + rest


ODD_EXIF = {
    "below sea level": exif_with((34853, 4, 1, b"\x26"), rest=struct.pack("<HHHIIIii", 1, 6, 10, 1, 56, 0, -3, 1)),
    "resolution as text": exif_with((282, 2, 3, b"96")),
    "resolution as one letter": exif_with((282, 2, 2, b"9"), (296, 3, 1, b"\2")),
    "resolution as one byte": exif_with((282, 1, 1, b"H"), (296, 3, 1, b"\2")),
    "make as a number": exif_with((271, 11, 1, b"\0\0\x80?")),
    "a pointer past the end": exif_with((34665, 4, 1, b"\xff\xff")),
    "a value past the end": exif_with((305, 2, 900, b"\xff\xff")),
    "orientation as a long": exif_with(orientation=(274, 4, 1, b"\6")),
    "orientation as a byte": exif_with(orientation=(274, 1, 1, b"\6")),
    "orientation as text": exif_with(orientation=(274, 2, 2, b"6")),
}


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("kind", ODD_EXIF)
def test_only_the_orientation_tag_matters(kind, format):
    sideways = np.rot90(clean())
    upright = np.rot90(decode(saved(sideways, format)), -1)
    assert np.array_equal(decode(saved(sideways, format, exif=ODD_EXIF[kind])), upright)


def test_no_damage_to_the_exif_block_loses_a_photo():
    rng, block = np.random.default_rng(0), exif_with((282, 5, 1, b"\x3e"), (296, 3, 1, b"\2"), (34853, 4, 1, b"\x3e"))
    for _ in range(300):
        damaged = np.frombuffer(block + bytes(20), np.uint8).copy()
        damaged[rng.integers(6, len(damaged), 3)] = rng.integers(0, 13, 3)
        assert decode(saved(clean()[:8, :8], "JPEG", exif=damaged.tobytes())).shape == (8, 8, 3)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("length", [1, 100, 200, 400])
def test_a_cut_colour_profile_is_passed_over(length, format):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()[:length]
    assert np.array_equal(decode(saved(clean(), format, icc_profile=profile)), decode(saved(clean(), format)))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("in_colour", [False, True])
def test_a_sensors_bits_in_sixteen_are_scaled(in_colour, bits, suffix):
    pixels = clean() if in_colour else np.dstack([clean_grey()] * 3)
    deep = np.rint(pixels / 255 * (2**bits - 1)).astype(np.uint16)
    data = cv2.imencode(suffix, deep[..., ::-1] if in_colour else deep[..., 0])[1].tobytes()
    assert np.array_equal(decode(data), pixels)


def test_a_dark_photo_of_sixteen_bits_stays_dark():
    dark = clean() // 8
    assert np.array_equal(decode(cv2.imencode(".png", dark[..., ::-1].astype(np.uint16) * 257)[1].tobytes()), dark)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("depth", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.uint16, 4095)])
@pytest.mark.parametrize("layout", ["contig", "separate"])
@pytest.mark.parametrize("orientation", [3, 6])
def test_colour_tiffs(orientation, layout, depth, white, order, compression):
    stored = np.rint(np.rot90(clean(), {3: 2, 6: 1}[orientation]) / 255 * white).astype(depth)
    tifffile.imwrite(
        out := io.BytesIO(),
        stored.transpose(2, 0, 1) if layout == "separate" else stored,
        photometric="rgb",
        planarconfig=layout,
        byteorder=order,
        compression=compression,
        extratags=[(274, "H", 1, orientation)],
    )
    assert np.array_equal(decode(out.getvalue()), clean())


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
@pytest.mark.parametrize("with_alpha", [False, True])
def test_grey_tiffs(with_alpha, photometric, depth, order):
    white = np.iinfo(depth).max
    stored = clean_grey().astype(depth) * (white // 255)
    stored = white - stored if photometric == "miniswhite" else stored
    options = {"photometric": photometric, "byteorder": order}
    if with_alpha:
        stored = np.stack([stored, np.full_like(stored, white)])
        options |= {"extrasamples": ["unassalpha"], "planarconfig": "separate"}
    tifffile.imwrite(out := io.BytesIO(), stored, **options)
    assert np.array_equal(decode(out.getvalue())[..., 0], clean_grey())


def linear():
    signal = clean() / 255
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def as_pq(light):
    power = (light @ SRGB_TO_BT2020.T * 203 / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def as_hlg(light):
    shown = light @ SRGB_TO_BT2020.T * 203 / 1000
    scene = shown * (shown @ [0.2627, 0.6780, 0.0593] + 1e-9)[..., None] ** (-0.2 / 1.2)
    logarithmic = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithmic)


def as_p3(light):
    wide = light @ SRGB_TO_P3.T
    return np.where(wide <= 0.0031308, 12.92 * wide, 1.055 * wide ** (1 / 2.4) - 0.055)


def heic(signal, primaries, transfer):
    deep = np.rint(signal * 65535).astype(np.uint16)
    tags = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 9}
    image = pillow_heif.from_bytes("RGB;16", deep.shape[1::-1], deep.tobytes())
    image.save(out := io.BytesIO(), quality=-1, chroma=444, full_range_flag=1, **tags)
    return out.getvalue()


def png(signal, primaries, transfer):
    data = cv2.imencode(".png", np.rint(signal[..., ::-1] * 65535).astype(np.uint16))[1].tobytes()
    chunk = b"cICP" + bytes([primaries, transfer, 0, 1])
    return data[:33] + struct.pack(">I", 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[33:]


def avif(signal, primaries, transfer):
    data = saved(np.rint(signal * 255).astype(np.uint8), "AVIF", quality=100, subsampling="4:4:4", speed=10)
    at = data.index(b"colrnclx") + 8
    return data[:at] + struct.pack(">HH", primaries, transfer) + data[at + 4 :]


@pytest.mark.parametrize(("container", "tolerance"), [(heic, 1), (png, 0.5), (avif, 3)])  # AVIF has 8 bits here
@pytest.mark.parametrize(("encode", "primaries", "transfer"), [(as_pq, 9, 16), (as_hlg, 9, 18), (as_p3, 12, 13)])
def test_hdr_and_wide_gamuts(encode, primaries, transfer, container, tolerance):
    assert difference(decode(container(encode(linear()), primaries, transfer)), clean()) < tolerance


def test_a_bright_window_is_compressed_and_leaves_the_face_alone():
    light = linear()
    light[:16], light[16:24] = 5, 1.2
    decoded = decode(png(as_pq(light), 9, 16))
    assert decoded[0, 0, 0] == 255
    assert 235 < decoded[16, 0, 0] < 255
    assert difference(decoded[50:90, 30:66], clean()[50:90, 30:66]) < 1


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "JPEG2000", "BMP", "GIF", "AVIF", "HEIF"])
@pytest.mark.parametrize("share", [0.02, 0.6])
def test_a_file_cut_short_is_rejected(share, format):
    data = saved(clean(), format)
    with pytest.raises(PhotoRejected):
        decode(data[: int(share * len(data))])


JPEG_KINDS = {
    "baseline": {},
    "progressive": {"progressive": True},
    "restarts": {"restart_marker_rows": 1},
    "full colour": {"subsampling": 0, "quality": 100},
}


@pytest.mark.parametrize("options", JPEG_KINDS.values(), ids=JPEG_KINDS)
def test_a_jpeg_without_its_end_marker_is_read_unless_pixels_are_missing(options):
    data = saved(clean()[:48, :48], "JPEG", **options)
    whole = decode(data)
    for cut in (1, 2):
        assert np.array_equal(decode(data[:-cut]), whole)
    for end in range(len(data) - 3, len(data) // 3, -1):
        with suppress(PhotoRejected):
            assert np.array_equal(decode(data[:end]), whole), end
