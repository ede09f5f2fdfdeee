"""Turns text into the models' input, exactly as src/sidecar/models/tokens.ts does."""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path

from tokenizers import Tokenizer

# A token's mark says which text it is in, and whether the other text has its word too.
MARKS = 4
MAX_PAIR_TOKENS = 128


def words(text: str) -> list[str]:
    return unicodedata.normalize("NFKC", text).lower().split()


@lru_cache(maxsize=None)
def fold(word: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFD", word)) or word


class Tokens:
    def __init__(self, folder: Path):
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.start, self.end = self.tokenizer.encode("").ids
        self.of_word = lru_cache(maxsize=None)(lambda word: self.tokenizer.encode(word, add_special_tokens=False).ids)

    def single(self, text: str) -> tuple[list[int], list[int]]:
        ids = [self.start, *(token for word in words(text) for token in self.of_word(word)), self.end]
        return ids, [0] * len(ids)

    def pair(self, first: str, second: str) -> tuple[list[int], list[int]]:
        sides = words(first), words(second)
        ids, marks = [self.start], [0]
        for side in (0, 1):
            other = {fold(word) for word in sides[1 - side]}
            for word in sides[side]:
                tokens = self.of_word(word)
                ids += tokens
                marks += [side * 2 + (fold(word) in other)] * len(tokens)
            ids.append(self.end)
            marks.append(side * 2)
        return ids, marks
