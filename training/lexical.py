"""Linear classifiers over hashed words. src/sidecar/models/lexical.ts computes the same features."""

import re
import unicodedata
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from tokens import words

ROWS = 1 << 16


def features(text: str) -> list[int]:
    plain = re.sub(r"[^ -~]", "", unicodedata.normalize("NFD", " ".join(words(text))))
    parts = ["^", *re.findall(r'[a-z]+|\d+|[?:"]', plain), "$"]
    names = {name for word, following in zip(parts, [*parts[1:], ""]) for name in (word, f"{word} {following}", f"{word[:4]}-", f"-{word[-3:]}")}
    names |= {f"~{padded[at : at + 4]}" for word in parts if (padded := f"<{word}>") for at in range(len(padded) - 3)}
    return [fnv1a(name) % ROWS for name in sorted(names)]


@lru_cache(maxsize=None)
def fnv1a(text: str) -> int:
    value = 0x811C9DC5
    for byte in text.encode():
        value = ((value ^ byte) * 0x01000193) & 0xFFFFFFFF
    return value


def bags(texts: list[str]) -> tuple[Tensor, Tensor, Tensor]:
    rows = [features(text) for text in texts]
    sizes = torch.tensor([len(row) for row in rows])
    return torch.tensor([i for row in rows for i in row]), sizes.cumsum(0) - sizes, sizes.rsqrt().repeat_interleave(sizes)


def logits(tuned: dict[str, Tensor], head: str, bag: tuple[Tensor, Tensor, Tensor]) -> Tensor:
    return F.embedding_bag(bag[0], tuned[f"{head}.weight"], bag[1], mode="sum", per_sample_weights=bag[2]) + tuned[f"{head}.bias"]


def fit_lexical(head: str, classes: list[str], examples: list[tuple[str, str, float]]) -> dict[str, Tensor]:
    """Each example is a text, its class and its weight."""
    texts, names, weights = zip(*examples)
    bag, labels, shares = bags(texts), torch.tensor([classes.index(name) for name in names]), torch.tensor(weights) / sum(weights)
    weight, bias = torch.zeros(ROWS, len(classes), requires_grad=True), torch.zeros(len(classes), requires_grad=True)
    tuned = {f"{head}.weight": weight, f"{head}.bias": bias}
    optimiser = torch.optim.Adam(tuned.values(), 0.3)
    for _ in range(80):
        optimiser.zero_grad()
        (F.cross_entropy(logits(tuned, head, bag), labels, reduction="none") @ shares + 2e-6 * weight.square().sum()).backward()
        optimiser.step()
    return tuned
