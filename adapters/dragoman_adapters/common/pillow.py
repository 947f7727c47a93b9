"""Which inline images the frameworks that build on Pillow can load."""

from dragoman import Media
from dragoman.toolkit import media_bytes, media_type_of

RASTER_TYPES = frozenset(
    f"image/{subtype}"
    for subtype in """bmp gif icns jp2 jpeg jpg mpo png sgi tiff vnd.adobe.photoshop webp x-icon
    x-pcx x-portable-anymap x-tga xbm xpm""".split()
)
_ALIASES = frozenset({"image/avif", "image/vnd.microsoft.icon", "image/x-ms-bmp"})


def head_of(media: Media) -> bytes:
    """The first bytes of inline media."""
    return media_bytes(Media("image", data=(media.data or "")[:64])) or b""


def pillow_opens(media: Media) -> bool:
    """Pillow goes by the bytes. Where those aren't well known, the declared type stands in."""
    head = head_of(media)
    if media_type_of(Media("image", data=media.data)) in RASTER_TYPES:
        return True
    if head[4:8] == b"ftyp":  # The container of HEIC, of AVIF and of videos.
        return head[8:11] == b"avi"
    if head.lstrip().startswith((b"<", b"%PDF")):
        return False
    declared = (media.media_type or "").partition(";")[0].strip().lower()
    return declared in ("", "image/*") or declared in RASTER_TYPES or declared in _ALIASES
