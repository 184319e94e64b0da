"""The one text search, on tantivy: which words the documents hold, and which hold a query's."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cache, cached_property, lru_cache
from itertools import groupby, pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np
import tantivy
from tantivy import Filter, Occur, Query, Tokenizer

from sketchspace.common.spelling import OVER, POINT, accented, plain
from sketchspace.common.types import Array
from sketchspace.store.catalog.texts import Texts

VERSION = 3
MOST_WORDS = 24

_STOP_WORDS = frozenset(("a", "an", "and", "for", "in", "of", "on", "or", "the", "to", "with"))
# A character of a script without spaces is a word, and so is a number that touches letters.
_UNSPACED = r"[\p{Han}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_NUMBER = rf"\p{{N}}+([{POINT}{OVER}]\p{{N}}+)?"
_WORD = rf"[\p{{L}}&&{_UNSPACED}]\p{{M}}*|{_NUMBER}|[[\p{{L}}\p{{M}}]--{_UNSPACED}]+"
_STEMMERS = {
    **{"ar": "arabic", "da": "danish", "de": "german", "el": "greek", "es": "spanish"},
    **{"fi": "finnish", "fr": "french", "hu": "hungarian", "it": "italian", "nb": "norwegian"},
    **{"nl": "dutch", "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian"},
    **{"sv": "swedish", "ta": "tamil", "tr": "turkish"},
}
# How much BM25 counts in each part. `spelled` has every word as it stands, without stemming.
_WEIGHTS = {"title": 3.0, "labels": 2.0, "description": 0.5, "spelled": 1.0}
# One score holds three numbers: the words found, those in a name or label, and BM25, below 1.
_FOUND, _NAMED, _RELEVANCE = MOST_WORDS + 2, 1, 1 / 512
_LONGEST_WORD, _WRITERS_MEMORY, _MOST_NAMESAKES = 256, 256 * 2**20, 1000
_WORDS_REMEMBERED, _MOST_MEASURES, _MOST_PARTS_OF_A_CODE = 4096, 6, 12


class Kind(Enum):
    WORDS = auto()
    CODE = auto()
    PART_OF_CODE = auto()
    """It begins where one of a code's words does, and counts as a hint."""
    HINT = auto()
    """It counts no more than a word in a description, wherever it stands."""


class Interpretation(NamedTuple):
    """One thing that a typed word may mean: words in a row, or a code."""

    words: tuple[str, ...]
    kind: Kind = Kind.WORDS


class Matches(NamedTuple):
    """Documents, best first; how many words each has; how many in its title or labels; BM25.

    `closeness`, which outranks BM25, is how many of `steps` - 1 signs it has of being the very
    thing: the text as its whole title, and each number next to the word that it was typed beside.
    """

    numbers: Array
    found: Array
    named: Array
    relevance: Array
    closeness: Array
    steps: Array


def words_of(text: str) -> list[str]:
    return _analyzer(None).analyze(plain(text))


def accented_words(text: str) -> dict[str, str]:
    """For each of its words that lost accents, the word with them. Stemmers need those."""
    whole = _words_as_written().analyze(accented(text))
    return {bare: word for word in whole if (bare := "".join(words_of(word))) != word}


def code_of(words: Iterable[str]) -> str:
    """A barcode is the same with more zeros before it. A measure such as 1.5 is not the code 15."""
    code = "".join(words)[:_LONGEST_WORD]
    bare = code.replace(POINT, "").replace(OVER, "")
    code = code if bare.isdecimal() and len(bare) < 5 else bare
    return code.lstrip("0") if code.isdecimal() and len(code) >= 8 else code


class Words:
    """The index as it is in one language, whose `texts` come first."""

    def __init__(
        self, searcher: tantivy.Searcher, schema: tantivy.Schema, texts: Sequence["_Texts"]
    ) -> None:
        self._searcher, self._schema, self._texts = searcher, schema, texts

    def stem(self, word: str) -> str:
        return self._texts[0].stem(word)

    def is_stop_word(self, word: str) -> bool:
        return word in _STOP_WORDS or self._texts[0].is_stop_word(word)

    def has(self, meaning: Interpretation) -> bool:
        if meaning.kind is Kind.CODE:
            return self._searcher.doc_freq("codes", meaning.words[0]) > 0
        if meaning.kind is Kind.PART_OF_CODE:
            return bool(self._searcher.search(self._in_codes(meaning), 1, count=False).hits)
        return any(texts.has(meaning.words) for texts in self._texts)

    def starting_with(self, start: str) -> dict[str, int]:
        """Words as they are spelled, and how many documents have each."""
        fields = (texts.field("spelled") for texts in self._texts)
        return dict(pair for f in fields for pair in self._searcher.terms_with_prefix(f, start))

    def ending_in(self, word: str) -> list[str]:
        """The longer words of names and labels."""
        return [longer for texts in self._texts for longer in texts.ending_in(word)]

    def search(
        self, wanted: Sequence[Iterable[Interpretation]], limit: int, text: str = ""
    ) -> Matches:
        """The documents that have any meaning of any of the words, which came from `text`."""
        scale, signs = _RELEVANCE / max(len(wanted), 1), self._signs(text) if text else []
        steps = len(signs) + 1
        query = _any([clause for some in wanted for clause in self._clauses(some, scale, steps)])
        if signs:
            each = [(Occur.Should, Query.const_score_query(sign, 1)) for sign in signs]
            query = Query.boolean_query([(Occur.Must, query), *each])
        numbers, scores = self._best(query, max(1, min(limit, self._searcher.num_docs)))
        relevance, whole = np.modf(np.array(scores))
        counts, closeness = np.divmod(whole.astype(int), steps)
        found, named = np.divmod(counts, _FOUND)
        each_steps = np.full(len(numbers), steps)
        return Matches(np.array(numbers, int), found, named, relevance, closeness, each_steps)

    def named(self, name: str) -> list[int]:
        """The documents with that very name, whatever its case."""
        return self._best(Query.term_query(self._schema, "names", plain(name)), _MOST_NAMESAKES)[0]

    def _best(self, query: Query, limit: int) -> tuple[list[Any], list[float]]:
        """Documents' numbers, and their scores."""
        hits = self._searcher.search(query, limit, count=False).hits
        numbers = self._searcher.fast_field_values("number", [address for _, address in hits])
        return numbers, [score for score, _ in hits]

    def _clauses(
        self, meanings: Iterable[Interpretation], scale: float, steps: int
    ) -> Iterator[Query]:
        """A word counts once, however many of its meanings a document has."""
        worth, relevance = [], []
        for meaning in meanings:
            each = []
            for part, query in self._parts(meaning):
                if part != "spelled":
                    is_named = part != "description" and meaning.kind is not Kind.HINT
                    worth.append(
                        Query.const_score_query(query, steps * (_FOUND + _NAMED * is_named))
                    )
                each.append(Query.boost_query(query, _WEIGHTS[part] * scale))
            relevance.append(_any(each))
        return map(Query.disjunction_max_query, (worth, relevance))

    def _in_codes(self, meaning: Interpretation) -> Query:
        """A code has only letters and digits, none of which means anything in a pattern."""
        start = f"{meaning.words[0]}.*"
        each = [Query.regex_query(self._schema, field, start) for field in ("codes", "ends")]
        return Query.disjunction_max_query(each)

    def _signs(self, text: str) -> list[Query]:
        """Of `Matches.closeness`: those that some document has."""
        signs = [Query.term_query(self._schema, "titles", key) for key in _title_keys(text)]
        pairs = dict.fromkeys(pairwise(words_of(text)[:MOST_WORDS]))
        for pair in [p for p in pairs if any(word[0].isdecimal() for word in p)][:_MOST_MEASURES]:
            signs.append(_any([query for _, query in self._parts(Interpretation(pair))]))
        return [sign for sign in signs if self._searcher.search(sign, 1, count=False).hits]

    def _parts(self, meaning: Interpretation) -> list[tuple[str, Query]]:
        if meaning.kind is Kind.CODE:
            return [("title", Query.term_query(self._schema, "codes", meaning.words[0]))]
        if meaning.kind is Kind.PART_OF_CODE:
            return [("description", self._in_codes(meaning))]
        return [pair for texts in self._texts for pair in texts.queries(meaning.words)]


class _Texts:
    """The fields of one language."""

    def __init__(
        self, searcher: tantivy.Searcher, schema: tantivy.Schema, number: int, language: str
    ) -> None:
        self._searcher, self._schema, self._number = searcher, schema, number
        self._analyzer, self._filter = _analyzer(language), _without_stop_words(language)
        # A query asks about each word many times, and about every way to split it.
        self._terms = lru_cache(_WORDS_REMEMBERED)(self._terms_of)

    def field(self, part: str) -> str:
        return f"{part}_{self._number}"

    def stem(self, word: str) -> str:
        return "".join(self._analyzer.analyze(word))

    def is_stop_word(self, word: str) -> bool:
        return not self._filter.analyze(word)

    def has(self, words: Sequence[str]) -> bool:
        if (is_known := all(map(self._terms, words))) and len(words) > 1:
            phrase = _any([query for _, query in self.queries(words)])
            return bool(self._searcher.search(phrase, 1, count=False).hits)
        return is_known

    def queries(self, words: Sequence[str]) -> Iterator[tuple[str, Query]]:
        """One for each part that has all of the words."""
        each = list(map(self._terms, words))
        for part in (part for part in _WEIGHTS if all(part in terms for terms in each)):
            if len(each) == 1:
                yield part, Query.term_query(self._schema, self.field(part), each[0][part], "freq")
            elif part != "spelled":
                phrase: list[Any] = [terms[part] for terms in each]
                yield part, Query.phrase_query(self._schema, self.field(part), phrase)

    def _terms_of(self, word: str) -> dict[str, str]:
        """The parts that have the word, and its term in each."""
        terms = dict.fromkeys(_WEIGHTS, self.stem(word)) | {"spelled": word}
        return {
            p: term for p, term in terms.items() if self._searcher.doc_freq(self.field(p), term)
        }

    def ending_in(self, word: str) -> list[str]:
        end = self.stem(word)[::-1]
        start = bisect_left(self._backwards, end)
        following = (self._backwards[n] for n in range(start, len(self._backwards)))
        return [stem[::-1] for stem in takewhile(lambda stem: stem.startswith(end), following)]

    @cached_property
    def _backwards(self) -> list[str]:
        stems = (self._searcher.terms_with_prefix(self.field(p), "") for p in ("title", "labels"))
        return sorted({stem[::-1] for some in stems for stem, _ in some})


def build(
    rows: Iterable[tuple[int, Texts]],
    languages: Mapping[str, str],
    folder: str | None = None,
    replaced: list[Any] | None = None,
) -> dict[str, Words]:
    """An index in the folder, or in memory, as it is for each key of `languages`.

    That has the language of each set of texts. The documents' own, under '', count in all. A
    document's rows follow one another. With `replaced`, the folder holds an index already, and
    those documents leave it first.
    """
    numbers = {key: number for number, key in enumerate(sorted(languages))}
    builder = tantivy.SchemaBuilder().add_unsigned_field("number", indexed=True, fast=True)
    for name in ("codes", "ends", "names", "titles"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="freq")
    for number in numbers.values():
        for part in _WEIGHTS:
            kept, analyzer = ("freq", part) if part == "spelled" else ("position", str(number))
            builder.add_text_field(f"{part}_{number}", tokenizer_name=analyzer, index_option=kept)
    index = tantivy.Index(builder.build(), folder)
    index.register_tokenizer("spelled", _analyzer(None))
    for key, number in numbers.items():
        index.register_tokenizer(str(number), _analyzer(languages[key]))
    if replaced != []:
        writer = index.writer(_WRITERS_MEMORY, num_threads=1)
        if replaced:
            writer.delete_documents_by_query(Query.term_set_query(index.schema, "number", replaced))
        for number, own in groupby(rows, key=lambda row: row[0]):
            document = tantivy.Document()
            document.add_unsigned("number", number)
            for _, row in own:
                if row.language in numbers:  # A repaired catalogue may have lost its languages.
                    _add(document, row, numbers[row.language])
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
    index.config_reader("manual")
    shared = index.searcher(), index.schema
    texts = {key: _Texts(*shared, number, languages[key]) for key, number in numbers.items()}
    return {key: Words(*shared, [texts[k] for k in dict.fromkeys((key, ""))]) for key in texts}


def _add(document: tantivy.Document, texts: Texts, number: int) -> None:
    """Words are stemmed both with their accents and without, as people type them both ways."""
    for part in ("title", "labels", "description"):
        text = getattr(texts, part)
        for line in (lines := plain(text).splitlines()):
            document.add_text(f"{part}_{number}", line)
            document.add_text(f"spelled_{number}", line)
        for line in () if text.isascii() else set(accented(text).splitlines()) - set(lines):
            document.add_text(f"{part}_{number}", line)
    for code in texts.codes.splitlines():
        document.add_text("codes", whole := code_of(words := words_of(code)))
        ends = (words[start:] for start in range(min(len(words), _MOST_PARTS_OF_A_CODE)))
        for end in {form for rest in ends for form in (code_of(rest), "".join(rest))} - {whole}:
            document.add_text("ends", end)
    for key in () if texts.names else _title_keys(texts.title):
        document.add_text("titles", key)
    for name in texts.names:
        document.add_text("names", plain(name))


def _title_keys(title: str) -> list[str]:
    """Its words; and those with its signs, which tell a "Phone S24+" from a "Phone S24"."""
    return [" ".join(words_of(title)), "".join(plain(title).split()) + " "]


def _any(queries: Sequence[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _without_stop_words(language: str) -> tantivy.TextAnalyzer:
    """tantivy has lists for some languages. Its English one holds words that matter in a shop."""
    try:
        stop_words = Filter.stopword(_STEMMERS[language.partition("-")[0]])
        return tantivy.TextAnalyzerBuilder(Tokenizer.raw()).filter(stop_words).build()
    except (KeyError, ValueError):
        return tantivy.TextAnalyzerBuilder(Tokenizer.raw()).build()


@cache
def _words_as_written() -> tantivy.TextAnalyzer:
    return tantivy.TextAnalyzerBuilder(Tokenizer.regex(_WORD)).build()


@cache
def _analyzer(language: str | None) -> tantivy.TextAnalyzer:
    """None does not stem. English rules do little harm to a language that has none of its own."""
    steps = tantivy.TextAnalyzerBuilder(Tokenizer.regex(_WORD))
    steps = steps.filter(Filter.remove_long(_LONGEST_WORD))
    if language is not None:
        steps = steps.filter(Filter.stemmer(_STEMMERS.get(language.partition("-")[0], "english")))
    return steps.filter(Filter.ascii_fold()).build()
