"""What recent phones and editors write: 200 megapixels, HDR, and JPEG XL."""

import io
import shutil
import struct
import subprocess

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from helpers import encoded, exif, xmp
from PIL import Image, ImageCms

from sketchspace import Index
from sketchspace.errors import InputError, LimitError
from sketchspace.imaging.io import metadata
from sketchspace.imaging.io.metadata import facts_of
from sketchspace.imaging.sources import photo_pixels

PATCHES = np.uint8(
    [[(200, 30, 40), (30, 160, 60), (40, 60, 200)], [(255,) * 3, (128,) * 3, (20,) * 3]]
)
PICTURE = PATCHES.repeat(16, 0).repeat(16, 1)
# From ITU-R BT.2087.
TO_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])


def signal(transfer, gain=1):
    """`PICTURE` in ITU-R BT.2100, with its white at BT.2408's 203 nits."""
    coded = PICTURE / 255
    light = np.where(coded < 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    nits = 203 * gain * light @ TO_2020.T
    if transfer == 16:
        power = (nits / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    scene = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000)[..., None] ** (-0.2 / 1.2)
    high = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), high)


def cjxl(source, suffix, folder, *options):
    if not shutil.which("cjxl"):
        pytest.skip("cjxl is not installed")
    (file := folder / f"in.{suffix}").write_bytes(source)
    subprocess.run(["cjxl", file, folder / "out.jxl", *options], check=True, capture_output=True)
    return (folder / "out.jxl").read_bytes()


def hdr(kind, transfer, folder=None, gain=1):
    values = signal(transfer, gain)
    if kind == "AVIF":
        colours = {"primaries": 9, "transfer": transfer, "matrix": 9}
        return imagecodecs.avif_encode(np.uint16(values * 1023), bitspersample=10, **colours)
    if kind == "JXL":
        data = b"P6 48 32 65535\n" + (values * 65535).astype(">u2").tobytes()
        space = f"color_space=RGB_D65_202_Rel_{'PeQ' if transfer == 16 else 'HLG'}"
        return cjxl(data, "ppm", folder, "-x", space, "-d", "0.3")
    colours = {"color_primaries": 9, "transfer_characteristics": transfer}
    pixels, file = np.uint16(values * 65535).tobytes(), io.BytesIO()
    pillow_heif.encode(
        "RGB;16", (48, 32), pixels, file, matrix_coefficients=9, quality=95, **colours
    )
    return file.getvalue()


def error(data):
    return np.abs(photo_pixels(data)[8::16, 8::16].astype(int) - PATCHES).max()


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
@pytest.mark.parametrize("kind", ["AVIF", "HEIC", "JXL"])
def test_hdr_has_the_colours_that_it_was_made_from(kind, transfer, tmp_path):
    assert error(hdr(kind, transfer, tmp_path)) <= 12


def test_highlights_are_compressed_and_not_cut_off():
    white, grey, black = photo_pixels(hdr("AVIF", 16, gain=5))[24, 8::16, 1].astype(int)
    assert 250 < white > grey + 5 > black + 150


def test_an_earlier_index_encodes_its_hdr_photos_again_and_retries_what_it_skipped(
    photos, tmp_path, monkeypatch
):
    index, photos = Index(tmp_path / "index"), photos / "mugs"
    (photos / "hdr.avif").write_bytes(hdr("AVIF", 16))
    Image.fromarray(PICTURE).save(photos / "plain.avif")
    Image.new("RGB", (900, 900), "red").save(photos / "large.png")
    with monkeypatch.context() as earlier:
        earlier.setattr(metadata, "VERSION", 1)
        earlier.setattr("sketchspace.imaging.io.decoding.coded_colours", lambda *_: None)
        earlier.setattr("sketchspace.imaging.io.decoding.MAX_PIXELS", 800_000)
        assert index.update(photos, features="shape").skipped == 1
    assert error(index.thumbnail("hdr.avif")) > 50
    changes = index.update()
    assert (changes.encoded, changes.skipped, error(index.thumbnail("hdr.avif")) < 20) == (
        2,
        0,
        True,
    )


def grey_jpeg(width, height):
    """In a plain grey picture, each block of 16 by 16 pixels is the same four bytes."""
    head, scan, rest = encoded(Image.new("RGB", (16, 16), (128,) * 3), "JPEG").partition(
        b"\xff\xda"
    )
    head = head.replace(b"\x08\0\x10\0\x10", struct.pack(">BHH", 8, height, width))
    return head + scan + rest[:12] + rest[12:-2] * (width * height // 256) + rest[-2:]


def test_a_200_megapixel_jpeg_is_read_and_a_far_larger_one_is_not():
    pixels = photo_pixels(data := grey_jpeg(16320, 12240))
    assert (pixels.shape, set(pixels.flat), facts_of(data)["width"]) == (
        (383, 510, 3),
        {128},
        16320,
    )
    with pytest.raises(LimitError, match="260 megapixels"):
        photo_pixels(grey_jpeg(20_000, 16_000)[:2000])
    with pytest.raises(LimitError, match="175 megapixels"):  # It cannot be decoded in part.
        photo_pixels(data[:2000].replace(b"\xff\xc0", b"\xff\xc2"))


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_jpeg_xl_of_any_depth(kind, channels):
    image = Image.fromarray(PICTURE).convert(["L", "LA", "RGB", "RGBA"][channels - 1])
    values = np.asarray(image) / 255
    if kind is not np.uint8:  # The encoder takes these for linear light.
        values = np.where(values < 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    values = values * {np.uint8: 255, np.uint16: 65535}.get(kind, 1)
    data = imagecodecs.jpegxl_encode(values.astype(kind), effort=1, usecontainer=channels > 2)
    expected = np.asarray(image.convert("RGB" if channels % 2 else "RGBA"), int)
    assert np.abs(photo_pixels(bytes(data)) - expected).max() <= 1


def test_jpeg_xl_is_turned_once_and_gives_its_metadata(tmp_path):
    said = {"exif": exif("2012:06:30 10:00:00", orientation=6), "xmp": xmp(4, "oak")}
    source = encoded(np.rot90(PICTURE), "JPEG", quality=95, **said)
    facts = facts_of(data := cjxl(source, "jpg", tmp_path))
    assert (error(data) < 6, facts["width"], facts["height"]) == (True, 48, 32)
    assert (facts["taken"], facts["keywords"]) == ("2012-06-30T10:00:00", ["oak"])


@pytest.mark.parametrize("distance", ["0", "0.5"])
def test_jpeg_xl_with_a_colour_profile(distance, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # Nearly sRGB's curve, which the encoder cannot name by a number.
    profile = profile.replace(struct.pack(">I", int(2.4 * 2**16)), struct.pack(">I", 152_000))
    assert error(cjxl(encoded(PICTURE, icc_profile=profile), "png", tmp_path, "-d", distance)) < 9


def test_a_damaged_or_huge_jpeg_xl_is_refused():
    data = bytes(imagecodecs.jpegxl_encode(PICTURE))
    for length in (3, 12, len(data) // 2, len(data) - 1):
        with pytest.raises(InputError):
            photo_pixels(data[:length])
    square = (3 << 1 | 39_999 << 3 | 1 << 33 | 1 << 36).to_bytes(8, "little")
    with pytest.raises(LimitError, match="megapixels"):
        photo_pixels(b"\xff\x0a" + square)
