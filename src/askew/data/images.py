"""Read a user's picture as a person would see it: upright, on white, in RGB, of a sane size."""

import io
import warnings
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageCms, ImageOps

from askew.core.errors import InputError, one_line
from askew.core.requests import Attachment
from askew.data import limits

SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif"}
# The formats are listed because Pillow hands some other formats to outside programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
LONGEST_SIDE = 768
JPEG_QUALITY = 92


def read_image(path: Path) -> Attachment:
    if not path.is_file():
        raise InputError(f"there is no file at {path}")
    if path.stat().st_size > limits.LARGEST_IMAGE:
        raise limits.too_large(str(path), limits.LARGEST_IMAGE)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as opened:
            if opened.width * opened.height > limits.MOST_PIXELS:
                raise Image.DecompressionBombError
            photograph = opened.format in ("JPEG", "MPO")
            opened.draft(None, (2 * LONGEST_SIDE, 2 * LONGEST_SIDE))
            picture = _on_white(_as_srgb(ImageOps.exif_transpose(opened)))
    except Image.DecompressionBombError:
        raise InputError(f"{path} has over {limits.MOST_PIXELS // 10**6} million pixels") from None
    except Exception as error:  # Each decoder fails in its own way.
        raise InputError(f"{path} is not a readable image ({one_line(error, 80)})") from None
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    if min(picture.size) < limits.SHORTEST_SIDE:
        raise InputError(f"{path} is too small or too narrow to show anything")
    encoded, kind = io.BytesIO(), "jpeg" if photograph else "png"
    picture.save(encoded, kind, quality=JPEG_QUALITY)
    return Attachment.of(encoded.getvalue(), f"image/{kind}")


def _as_srgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # 16 bits: unscaled, every value above 255 would be white.
        return picture.convert("I").point(lambda value: value / 256).convert("L")
    if picture.mode in ("CMYK", "RGB") and (profile := picture.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError, OSError):
            embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(picture, embedded, srgb, outputMode="RGB") or picture
    return picture


def _on_white(picture: Image.Image) -> Image.Image:
    """Copy the picture onto a white background. The copy has no metadata to leak to a provider."""
    flat = Image.new("RGB", picture.size, "white")
    layer = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    flat.paste(layer, mask=layer if layer.mode == "RGBA" else None)
    return flat
