"""Languages, as pages and store views name them: de, de-CH, de_ch."""

from collections.abc import Collection


def language_tag(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def nearest_language(asked: str, offered: Collection[str]) -> str | None:
    """The language itself, or the one of which it is a form, or else a form of it.

    >>> [nearest_language(asked, ["de", "fr-ca"]) for asked in ("de_CH", "fr", "fr-FR")]
    ['de', 'fr-ca', None]
    """
    tag = language_tag(asked)
    wider = [language for language in offered if f"{tag}-".startswith(f"{language}-")]
    narrower = [language for language in offered if language.startswith(f"{tag}-")]
    return max(wider, key=len, default=None) or min(narrower, default=None)
