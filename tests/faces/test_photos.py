"""Photos as cameras and editors save them give the clean photo's portrait."""

import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

import morphset
from morphset.faces.decode import PhotoRejected, decode
from morphset.faces.matchers import embed_image, get_matcher
from morphset.support import geometry
from tests.helpers import difference, face, photo, pixels, save

SIZE = (207, 266)


def rotated_by_exif(image, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    return save(image.transpose(Image.Transpose.ROTATE_90), path / "a.jpg", exif=exif, quality=95)


def with_swapped_primaries(image, path):
    """The pixels' red and blue are swapped, and so are the profile's."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    return save(np.array(image)[..., ::-1].copy(), path / "a.png", icc_profile=profile, compress_level=1)


def sixteen_bits(image, path):
    cv2.imwrite(str(path / "a.tif"), np.array(image)[..., ::-1].astype(np.uint16) * 257)
    return path / "a.tif"


SAVED_AS = {
    "exif rotation": rotated_by_exif,
    "colour profile": with_swapped_primaries,
    "16-bit": sixteen_bits,
    "heic": lambda image, path: save(image.reduce(2), path / "a.heic", quality=90, enc_params={"preset": "ultrafast"}),
    "webp": lambda image, path: save(image, path / "a.webp", quality=95, method=0),
    "tiff": lambda image, path: save(image, path / "a.tiff"),
    "jpeg 2000": lambda image, path: save(image.reduce(2), path / "a.jp2"),
    "ppm": lambda image, path: save(image, path / "a.ppm"),
    "cmyk": lambda image, path: save(image.convert("CMYK"), path / "a.jpg", quality=95),
    "alpha": lambda image, path: save(image.convert("RGBA"), path / "a.png", compress_level=1),
    "palette": lambda image, path: save(image.quantize(), path / "a.png", compress_level=1),
    "wrong extension": lambda image, path: save(image, path / "a.PNG", format="JPEG", quality=95),
    "korean name": lambda image, path: save(image, path / "얼굴 é.JPG", quality=95),
    "48 megapixels": lambda image, path: save(image.resize((6048, 7938)), path / "a.jpg"),
}


@pytest.mark.parametrize("kind", SAVED_AS)
def test_saved_forms(kind, tmp_path):
    opened = morphset.Face.open(SAVED_AS[kind](Image.open(photo(1)), tmp_path))
    assert difference(morphset.portrait(opened, SIZE), morphset.portrait(face(1), SIZE)) < 3.5


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_grey(depth):
    grey = cv2.cvtColor(pixels(1), cv2.COLOR_RGB2GRAY)
    data = cv2.imencode(".png", grey.astype(depth) * (np.iinfo(depth).max // 255))[1].tobytes()
    assert np.array_equal(decode(data), np.dstack([grey] * 3))


@pytest.mark.parametrize("degrees", [12, -30, 45, 90, 180])
def test_a_tilt_is_levelled(degrees):
    padded = cv2.copyMakeBorder(pixels(2), 200, 200, 360, 360, cv2.BORDER_REPLICATE)
    turned = cv2.warpAffine(
        padded, cv2.getRotationMatrix2D((872, 872), degrees, 1), (1744, 1744), borderValue=(200,) * 3
    )
    portrait = morphset.portrait(morphset.Face.from_image(turned), SIZE)
    assert difference(portrait, morphset.portrait(face(2), SIZE)) < 4


@pytest.mark.parametrize("shape", ["tight", "wide", "border", "far"])
def test_awkward_frames_morph_without_a_black_wedge(shape):
    image = pixels(2)
    awkward = {
        "tight": image[380:1080, 240:790],
        "wide": cv2.copyMakeBorder(image[200:1150], 0, 0, 330, 330, cv2.BORDER_REPLICATE),
        "border": cv2.copyMakeBorder(image[:, 260:], 0, 0, 0, 900, cv2.BORDER_REPLICATE),
        "far": cv2.copyMakeBorder(geometry.reduce(image, 3), 900, 1400, 2500, 700, cv2.BORDER_REPLICATE),
    }[shape]
    opened = morphset.Face.from_image(np.clip(awkward, 30, 255))
    other = morphset.Face.from_image(np.clip(pixels(3), 30, 255))
    for a, b in ((opened, other), (other, opened)):
        assert (morphset.morph(a, b, size=SIZE).max(axis=2) < 8).sum() < 5
    seen, clean = (embed_image(morphset.portrait(own), ["sface"])["sface"] for own in (opened, face(2)))
    assert get_matcher("sface").score(seen, clean) > 0.75


def test_the_hidden_identity_brings_no_padding():
    tight = morphset.Face.from_image(pixels(2)[380:1080, 240:790])
    blended = morphset.morph(face(3), tight, method="average", retouch=False, size=SIZE)
    assert np.array_equal(blended[:30], morphset.portrait(face(3), SIZE)[:30])


def test_a_small_second_face_is_passed_over_and_a_prominent_one_is_not():
    image = pixels(1).copy()
    small = geometry.reduce(pixels(2), 5)
    image[: len(small), : small.shape[1]] = small
    assert np.abs(morphset.Face.from_image(image).eyes - face(1).eyes).max() < 3
    with pytest.raises(PhotoRejected, match="two prominent faces"):
        morphset.Face.from_image(np.hstack([pixels(1), pixels(2)]))


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"not a picture", "not an image"), (photo(1).read_bytes()[:40_000], "damaged")],
    ids=["empty", "text", "truncated"],
)
def test_bad_files_are_rejected_by_name(data, cause, tmp_path):
    (tmp_path / "bad.jpg").write_bytes(data)
    with pytest.raises(PhotoRejected, match=rf"bad\.jpg.*{cause}"):
        morphset.Face.open(tmp_path / "bad.jpg")


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    Image.new("1", (8, 8)).save(out := io.BytesIO(), "PNG")
    data = bytearray(out.getvalue())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(PhotoRejected, match="limit of 150 megapixels"):
        decode(bytes(data))
