"""The interpretations of each typed word, given the words that the documents use."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import OSA

from sketchspace.store.caches.text_index import (
    MOST_WORDS,
    Interpretation,
    Kind,
    Words,
    accented_words,
    code_of,
    words_of,
)

Phrase = tuple[str, ...]

_IRREGULAR = (("man", "men"), ("woman", "women"), ("child", "children"), ("foot", "feet"))
_SHORTEST_CODE = _SHORTEST_TO_CORRECT = _SHORTEST_IN_A_COMPOUND = 4
_SHORTEST_TO_COMPLETE = _SHORTEST_START_OF_A_COMPOUND = 3
_SHORTEST_WITH_TWO_TYPOS = 8
_MOST_GUESSES, _LONGEST_TO_SPLIT, _LONGEST_UNSPACED_SYNONYM = 8, 40, 12
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\ud7af\U00020000-\U0003ffff]"
)


class Interpreter:
    """Each of `synonyms` has some phrases, and those that they are also to find."""

    def __init__(self, index: Words, synonyms: Iterable[Sequence[Sequence[str]]]) -> None:
        self._index = index
        self._synonyms: dict[str, set[Phrase]] = {}
        self._synonyms_by_initial: dict[str, dict[str, int]] = {}
        for typed, meant in (*synonyms, *((forms, forms) for forms in _IRREGULAR)):
            phrases = {tuple(words_of(phrase)) for phrase in meant}
            for joined in filter(None, ("".join(words_of(phrase)) for phrase in typed)):
                self._synonyms.setdefault(self._key(joined), set()).update(phrases)
                self._synonyms_by_initial.setdefault(joined[0], {})[joined] = 0

    def read(self, text: str, guess: bool) -> list[set[Interpretation]]:
        """For each word that counts, its meanings; none if the index lacks it.

        With `guess`, such a word may be a slip for another, or its start.
        """
        words = list(islice(self._words(text), MOST_WORDS))
        accented = accented_words(text)
        wanted = [
            self._known([word, tuple(accented.get(part, part) for part in word), *_splits(word)])
            for word in words
        ]
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                together = self._together(words[start:end], is_all=end - start == len(words))
                for meanings in wanted[start:end]:
                    meanings |= together
        counted = [n for n, word in enumerate(words) if not self._index.is_stop_word(word[0])]
        each = (self._widened(words[n], wanted[n], guess) for n in counted or range(len(words)))
        return [meanings for some in each for meanings in some][:MOST_WORDS]

    def _words(self, text: str) -> Iterator[Phrase]:
        """Where a script has no spaces, a word is the longest run that the index knows."""
        words: list[Phrase] = []
        for piece in text.split():
            start = len(words)
            for word in words_of(piece):
                if len(words) > start and _is_unspaced(word) and _is_unspaced(words[-1][-1]):
                    words[-1] += (word,)
                else:
                    words.append((word,))
        return (part for word in words for part in self._parts(word))

    def _parts(self, run: Phrase) -> Iterator[Phrase]:
        """One character of a longer word says too little to be looked for."""
        start, unknown = 0, Phrase()
        while start < len(run):
            end = start + 1
            while end < len(run) and self._index.has(Interpretation(run[start : end + 1])):
                end += 1
            longer = range(min(len(run), start + _LONGEST_UNSPACED_SYNONYM), end, -1)
            named = (n for n in longer if self._key(run[start:n]) in self._synonyms)
            if (end := next(named, end)) == start + 1:
                unknown += run[start:end]
            else:
                yield from filter(None, (unknown, run[start:end]))
                unknown = ()
            start = end
        yield from filter(None, [unknown])

    def _together(self, words: Sequence[Phrase], is_all: bool) -> set[Interpretation]:
        """What words in a row may be: a synonym, one word, or a code."""
        row = [part for word in words for part in word]
        joined = [("".join(row),)] if 1 < len(words) <= 3 else []
        found = self._known([*joined, *self._synonyms.get(self._key(row), ())])
        code = Interpretation((code_of(row),), Kind.CODE)
        # Many shops number their products, and "size 7" does not mean the seventh.
        if (is_all or len(code.words[0]) >= _SHORTEST_CODE) and self._index.has(code):
            found.add(code)
        return found

    def _widened(
        self, phrase: Phrase, meanings: set[Interpretation], guess: bool
    ) -> list[set[Interpretation]]:
        """With the compounds that end in it. Only a word that the index lacks is guessed at."""
        word = phrase[0]
        if len(phrase) > 1 or not word.isalpha():
            return [meanings]
        if meanings:
            return [
                meanings | self._compounds(word) if Interpretation(phrase) in meanings else meanings
            ]
        guesses = self._guesses(word) if guess else []
        meant = (p for g in guesses for p in [(g,), *self._synonyms.get(self._key(g), ())])
        if guessed := self._known(meant) | self._compounds(word):
            return [guessed]
        long = (s for s in _splits(phrase) if min(map(len, s)) >= _SHORTEST_IN_A_COMPOUND)
        apart = ([self._known([(part,)]) for part in split] for split in long)
        return next(filter(all, apart), [set()])

    def _compounds(self, word: str) -> set[Interpretation]:
        """A "sundress" is a dress, and a "Regenjacke" a Jacke; but "women" are no men."""
        if len(stem := self._index.stem(word)) < _SHORTEST_IN_A_COMPOUND:
            return set()
        longer = self._index.ending_in(word)
        kept = [one for one in longer if len(one) - len(stem) >= _SHORTEST_START_OF_A_COMPOUND]
        return {Interpretation((one,), Kind.HINT) for one in kept[: 4 * _MOST_GUESSES]}

    def _guesses(self, word: str) -> list[str]:
        """The commonest words that it is a slip for, or that it begins. Few slip at the start."""
        if len(word) < _SHORTEST_TO_COMPLETE:
            return []
        known = self._synonyms_by_initial.get(word[0], {}) | self._index.starting_with(word[0])
        typos = (len(word) >= _SHORTEST_TO_CORRECT) + (len(word) >= _SHORTEST_WITH_TWO_TYPOS)
        near = process.extract(
            word, list(known), scorer=OSA.distance, score_cutoff=typos, limit=None
        )
        guesses = {other for other, distance, _ in near if distance == near[0][1]}
        guesses |= self._index.starting_with(word).keys()
        guesses |= known.keys() & {re.sub("(?<=[aou])e", "", word)}  # German without umlauts.
        return sorted(guesses, key=lambda other: (-known[other], other))[:_MOST_GUESSES]

    def _known(self, phrases: Iterable[Phrase]) -> set[Interpretation]:
        return set(filter(self._index.has, map(Interpretation, filter(None, phrases))))

    def _key(self, words: Iterable[str]) -> str:
        """A synonym is known in any form, joined or split."""
        return self._index.stem("".join(words))


def _splits(phrase: Phrase) -> list[Phrase]:
    word = phrase[0]
    is_whole = len(phrase) == 1 and word.isalpha() and len(word) <= _LONGEST_TO_SPLIT
    return [(word[:n], word[n:]) for n in range(1, len(word) - 1)] if is_whole else []


def _is_unspaced(word: str) -> bool:
    return bool(_UNSPACED.match(word))
