"""opafm.xml, edited in place: it is long, and its comments are the fabric manager's manual."""

from __future__ import annotations

from xml.etree import ElementTree

from ..._core import stored
from ..._core.errors import FabricError

PATH = "/etc/opa-fm/opafm.xml"
MARK = f"<!-- Managed by fabricops.rdma (format {stored.FORMAT}): the elements that the model names. -->"


def with_settings(text: str, settings: dict[str, str]) -> str:
    """Set elements by path. `Fm` means the first instance. The text is returned as it is if they hold already."""
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    try:
        root = ElementTree.fromstring(text.encode(errors="surrogateescape"), parser)
    except ElementTree.ParseError as error:
        raise FabricError(f"{PATH} is not valid XML: {error}. Correct it, or reinstall opa-fm.") from error
    edited = not stored.is_ours(PATH, text)
    for path, value in settings.items():
        element = root
        for tag in path.split("/"):
            child = element.find(tag)
            element = ElementTree.SubElement(element, tag) if child is None else child
        if any(isinstance(child.tag, str) for child in element):
            raise FabricError(f"settings = '{path}': that element holds other elements. Name one of those.")
        if (element.text or "").strip() != value:
            element.text, edited = value, True
    if not edited:
        return text
    return f'<?xml version="1.0" encoding="utf-8"?>\n{MARK}\n{ElementTree.tostring(root, encoding="unicode")}\n'
