"""Reads a file of any known format, and draws its pages."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image, ImageDraw, ImageFont, ImageOps

from lockgate.core.documents.contents import Contents, Page, Unreadable, text_pages
from lockgate.core.documents.structured import without_namespaces
from lockgate.documents import limits, ocr
from lockgate.documents.pdf_text import PageReader

_IMAGE_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP")
_IMAGE_STARTS = (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*", b"RIFF")
_XML_STARTS = (b"<", codecs.BOM_UTF16_LE + b"<\0", codecs.BOM_UTF16_BE + b"\0<")
_PLAIN_TEXT = "text/plain"
_UNSTATED = ("application/octet-stream", "application/x-www-form-urlencoded")  # what clients send by default
_LINES_WITH_FIGURES = re.compile(rb"(?:[^\0\d]{0,4000}\d[^\0\n]{0,400}\n){2}")
_MOST_ENLARGED = 2  # times, for a small photo
_UNREAD_PAGE = Page(1, 1, ())


class NeedsOcr(Exception):
    """The file has a picture of a page, and this process is not the one that runs OCR."""


def read_file(content: bytes, media_type: str, *, with_ocr: bool) -> Contents:
    """Reads a file's pages and XML, or says why it is unreadable. Raises `NeedsOcr` if it needs OCR and that is off."""
    try:
        contents = _read(content, media_type, with_ocr)
        if sum(len(page.words) for page in contents.pages) > limits.WORDS:
            raise Unreadable(f"it has more than {limits.WORDS:,} words")
    except Unreadable as error:
        return Contents(problem=str(error))
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        return Contents(problem="it is encrypted" if locked else "it is a broken PDF")
    return contents


def _read(content: bytes, media_type: str, with_ocr: bool) -> Contents:
    if _is_pdf(content):
        return _read_pdf(content, with_ocr)
    if content.startswith(_IMAGE_STARTS):
        pictures = list(_pictures(content))
        if not with_ocr:
            raise NeedsOcr
        return Contents(tuple(map(ocr.read_picture, pictures)), photo=len(pictures) == 1)
    if _is_xml(content):
        return Contents(xml=(_xml(content),))
    if media_type != _PLAIN_TEXT and not (media_type in _UNSTATED and _LINES_WITH_FIGURES.match(content)):
        raise Unreadable("it is not a PDF, XML or an image, and was not uploaded as text/plain")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable("its text is not UTF-8") from None
    if len(text) > limits.PAGES * limits.CHARACTERS_A_PAGE / 5:
        raise Unreadable(f"it has more than {limits.PAGES} pages")
    pages = text_pages(text)
    _check_pages(len(pages))
    return Contents(pages)


def _is_pdf(content: bytes) -> bool:
    return b"%PDF-" in content[:1024] and not content.startswith(_IMAGE_STARTS)


def _is_xml(content: bytes) -> bool:
    return content[:1024].removeprefix(codecs.BOM_UTF8).lstrip().startswith(_XML_STARTS)


def _xml(content: bytes) -> str:
    if len(content) > limits.XML_BYTES:
        raise Unreadable(f"its XML is larger than {limits.XML_BYTES // 2**20} MiB")
    return without_namespaces(content.removeprefix(codecs.BOM_UTF8).lstrip())


def _check_pages(count: int) -> None:
    if count > limits.PAGES:
        raise Unreadable(f"it has more than {limits.PAGES} pages")


def _read_pdf(content: bytes, with_ocr: bool) -> Contents:
    with _open_pdf(content) as pdf:
        _check_pages(len(pdf))
        xml = tuple(_embedded_xml(pdf))
        pages = [PageReader(_flattened(pdf, number)).read() for number in range(len(pdf))]
        scanned = [number for number, page in enumerate(pages) if page is None]
        if len(scanned) > limits.SCANNED_PAGES:
            if len(scanned) == len(pages) and not xml:
                raise Unreadable(f"it has more than {limits.SCANNED_PAGES} scanned pages")
            scanned = []  # enclosures, such as receipts
        if scanned and not with_ocr:
            raise NeedsOcr
        try:
            for number in scanned:
                pages[number] = ocr.read_picture(_draw_pdf_page(pdf[number], ocr.PIXELS))
        except Unreadable:
            if not xml and not any(page and page.words for page in pages):
                raise
        return Contents(tuple(page or _UNREAD_PAGE for page in pages), xml)


def _open_pdf(content: bytes) -> pdfium.PdfDocument:
    pdf = pdfium.PdfDocument(content)
    pdf.init_forms()
    return pdf


def _flattened(pdf: pdfium.PdfDocument, number: int) -> pdfium.PdfPage:
    """Returns a page with its form fields and stamps merged into it, since a person sees them there."""
    page = pdf[number]
    _hide_unshown_annotations(page)
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return page
    page.close()
    return pdf[number]


def _hide_unshown_annotations(page: pdfium.PdfPage) -> None:
    """Hides the annotations that a viewer does not show on screen, which PDFium would otherwise flatten."""
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        if annotation := raw.FPDFPage_GetAnnot(page, number):
            if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_NOVIEW:
                raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)
            raw.FPDFPage_CloseAnnot(annotation)


def _embedded_xml(pdf: pdfium.PdfDocument) -> Iterator[str]:
    """Yields a PDF's XML attachments. One that cannot be read is skipped, since the pages can still be checked."""
    for number in range(min(pdf.count_attachments(), limits.ATTACHMENTS)):
        with suppress(Unreadable, pdfium.PdfiumError):
            if _is_xml(content := bytes(pdf.get_attachment(number).get_data())):
                yield _xml(content)


def _draw_pdf_page(page: pdfium.PdfPage, pixels: int) -> Image.Image:
    picture: Image.Image = page.render(scale=pixels / max(page.get_size())).to_pil()
    return picture


def _pictures(content: bytes) -> Iterator[Image.Image]:
    """Yields each page of an image file, as a viewer shows it."""
    try:
        image = Image.open(io.BytesIO(content), formats=_IMAGE_FORMATS)
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        if count > limits.SCANNED_PAGES:
            raise Unreadable(f"it has more than {limits.SCANNED_PAGES} scanned pages")
        for number in range(count):
            image.seek(number)
            if image.width * image.height > limits.PIXELS:
                raise Image.DecompressionBombError
            picture = ImageOps.exif_transpose(image).convert("RGBA")
            longest = min(ocr.PIXELS, _MOST_ENLARGED * max(picture.size))
            picture = ImageOps.contain(picture, (longest, longest))
            yield Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    except Image.DecompressionBombError:
        raise Unreadable(f"it has more than {limits.PIXELS:,} pixels") from None
    except (OSError, ValueError, SyntaxError):
        raise Unreadable("it is a broken image") from None


def draw_page(content: bytes, number: int, page: Page, pixels: int) -> bytes:
    """Draws a page upright as a PNG, with at most `pixels` along its longer side."""
    if _is_pdf(content):
        with _open_pdf(content) as pdf:
            picture = _draw_pdf_page(pdf[number], pixels)
    elif content.startswith(_IMAGE_STARTS):
        picture = list(_pictures(content))[number]
        picture.thumbnail((pixels, pixels))
    else:
        picture = _draw_words(page, pixels)
    png = io.BytesIO()
    picture.rotate(-page.turn, expand=True).save(png, "PNG")
    return png.getvalue()


def _draw_words(page: Page, pixels: int) -> Image.Image:
    scale = pixels / max(page.width, page.height)
    picture = Image.new("L", (round(page.width * scale) or 1, round(page.height * scale) or 1), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(max(0.8 * scale, 1))
    for word in page.words:
        pen.text((word.left * scale, word.top * scale), word.text, "black", font)
    return picture
