"""Still pictures as displayed: upright, 8-bit BGR, whatever the file holds."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from qualipred.errors import InputError
from qualipred.media.frame import Frame, Pixels, as_pixels, resized
from qualipred.media.signatures import identify, open_evidence

MAX_PIXELS = 120_000_000
MAX_PAGES = 10_000
MAX_PIXELS_IN_ALL_PAGES = 5_000_000_000

# Pillow's other readers are little used, and one of them starts Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "TIFF", "WEBP", "JPEG2000", "AVIF")
_ANIMATED_FORMATS = ("GIF", "PNG", "WEBP")
_DRAFT_ABOVE_PIXELS = 1_500_000

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("error", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


def read_image(path: Path | str) -> Pixels:
    with opened_image(Path(path)) as image:
        return _to_bgr(image)


def count_pages(image: Image.Image, path: Path) -> int:
    """The number of pages in an image that ``opened_image`` gave."""
    pixels = image.width * image.height
    if image.format == "TIFF":
        pages = _tiff_pages(image)
    else:
        pages = getattr(image, "n_frames", 1) if image.format in _ANIMATED_FORMATS else 1
    if pages > MAX_PAGES or pages * pixels > MAX_PIXELS_IN_ALL_PAGES:
        raise InputError(
            f"Cannot read {path}: it has more than {MAX_PAGES:,} pages, or more than "
            f"{MAX_PIXELS_IN_ALL_PAGES // 10**6:,} megapixels in all. Split it."
        )
    return pages


def _tiff_pages(image: Image.Image) -> int:
    for page in range(1, MAX_PAGES + 1):
        try:
            image.seek(page)
        except EOFError:
            return page
        except Exception:
            # The broken page is counted, so that reading it reports the loss.
            break
    return page + 1


class StillFrame(Frame):
    """A large JPEG is decoded only when asked, and only as far as asked: reduced, or without colour."""

    def __init__(self, path: Path, index: int = 0, pages: Image.Image | None = None) -> None:
        """Given the file's opened ``pages``, the frame is page ``index`` of them."""
        self._path = path
        self._stored: Pixels | None = None
        with opened_image(path) if pages is None else nullcontext(pages) as image, _explained(path):
            image.seek(0 if pages is None else index)
            _check_size(image)
            width, height = image.size
            self._drafts = (
                image.format in ("JPEG", "MPO")
                and image.mode in ("RGB", "L")
                and width * height > _DRAFT_ABOVE_PIXELS
            )
            if not self._drafts:
                self._stored = _to_bgr(image)
                height, width = self._stored.shape[:2]
            elif image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
                width, height = height, width
        super().__init__(width, height, index)

    def stored(self) -> Pixels:
        if self._stored is None:
            self._stored = read_image(self._path)
        return self._stored

    def _make_bgr(self, size: tuple[int, int]) -> Pixels:
        scale = size[0] / self.width
        if not self._drafts or scale > 0.5:
            return resized(self.stored(), size)
        with opened_image(self._path) as image:
            image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
            return resized(_to_bgr(image), size)

    def _make_grey(self) -> Pixels:
        if not self._drafts:
            return super()._make_grey()
        with opened_image(self._path) as image:
            image.draft("L", None)
            ImageOps.exif_transpose(image, in_place=True)
            return resized(np.asarray(image), (self.width, self.height))


@contextmanager
def opened_image(path: Path) -> Iterator[Image.Image]:
    with open_evidence(path) as file, _explained(path):
        formats: tuple[str, ...] = _FORMATS
        if file.read(8)[4:] == b"ftyp":
            import pi_heif

            pi_heif.register_heif_opener()
            formats = ("AVIF", "HEIF")
        with Image.open(file, formats=formats) as image:
            _check_size(image)
            yield image


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError, ImportError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(
            f"Cannot read {path}: it declares more than {MAX_PIXELS // 10**6} megapixels. Reduce it first."
        ) from error
    except UnidentifiedImageError as error:
        cause = "its header is damaged" if identify(path).is_image else "it is not a picture"
        raise InputError(f"Cannot read {path}: {cause}. Use JPEG, PNG, TIFF, HEIC or the like.") from error
    except MemoryError as error:
        raise InputError(f"Cannot read {path}: there is not enough memory for it.") from error
    except Exception as error:
        # Pillow's parsers raise almost any type on a malformed file.
        raise InputError(
            f"Cannot read {path}: the picture is damaged or cut short ({error}). Copy or export it again."
        ) from error


def _to_bgr(image: Image.Image) -> Pixels:
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        return as_pixels(_to_eight_bits(np.asarray(image)), cv2.COLOR_GRAY2BGR)
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        # Some capture programs leave the alpha channel at zero throughout.
        alpha = layer.getchannel("A")
        image = Image.new("RGB", layer.size, "white")
        image.paste(layer, mask=alpha if alpha.getbbox() else None)
    if image.mode == "L":
        return as_pixels(np.asarray(image), cv2.COLOR_GRAY2BGR)
    return as_pixels(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), cv2.COLOR_RGB2BGR)


def _to_eight_bits(values: np.ndarray) -> Pixels:
    """Cameras store 10 or 12 bits in 16, so white is the smallest usual depth that holds every value."""
    values = np.nan_to_num(values, posinf=0, neginf=0).clip(0).astype(np.float32)
    peak = float(values.max())
    white = next((level for level in (1, 255, 1023, 4095, 65535) if peak <= level), peak)
    return np.asarray(cv2.convertScaleAbs(values, alpha=255 / white), np.uint8)
