"""The words that a shopper sees of a description, without HTML or page builders' markup."""

import re
from contextlib import suppress
from html.parser import HTMLParser

_TEMPLATE = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}")  # Magento's directives, and Liquid.
_ENCODED = re.compile(r"\[(vc_raw_\w+|fusion_code)\b[^][]*\][^][]*\[/\1\]")
_SHORTCODE = re.compile(r"\[(/?)([A-Za-z][\w-]*+)((?:[\s/][^][]*+)?)\]")


def plain_text(html: str) -> str:
    text = _without_html(_TEMPLATE.sub(" ", html))
    if 'data-content-type="html"' in html:  # Magento's Page Builder escapes such a block.
        text = _without_html(text)
    return " ".join((_without_shortcodes(text) if "[" in text else text).split())


def _without_html(html: str) -> str:
    if "<" not in html and "&" not in html:
        return html
    parser = _Text()
    with suppress(AssertionError):  # What HTMLParser raises for some broken declarations.
        parser.feed(html)
        parser.close()
    return " ".join(parser.parts)


def _without_shortcodes(text: str) -> str:
    """WordPress's. People write in brackets too, but never with a setting, a slash or a _."""
    closed = {name for slash, name, _ in _SHORTCODE.findall(text) if slash}

    def replaced(code: re.Match[str]) -> str:
        _, name, rest = code.groups()
        is_code = name in closed or "_" in name or re.search(r"\w=|/$", rest)
        return " " if is_code else code[0]

    return _SHORTCODE.sub(replaced, _ENCODED.sub(" ", text))


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.parts.append(data)
