"""The training loop, and how each model learns."""

from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import torch
import torch.nn.functional as F
from torch import Tensor

from data import KINDS
from encoders import Encoder
from pairs import Pair, roughen
from tokens import MAX_PAIR_TOKENS, Tokens

Encoded = tuple[list[int], list[int]]


def encode(model: Encoder, batch: list[Encoded]) -> Tensor:
    longest = max(len(ids) for ids, _ in batch)
    rows = [[row + [0] * (longest - len(row)) for row in (ids, marks, [1] * len(ids))] for ids, marks in batch]
    ids, marks, mask = torch.tensor(rows).to(model.device).unbind(1)
    with torch.autocast(model.device, torch.bfloat16, enabled=model.precision == torch.bfloat16):
        return model(ids, marks, mask.float()).float()


def optimise(model: Encoder, steps: list, loss_of: Callable[..., Tensor], rate: float, checkpoint: Path) -> None:
    """Goes on from `checkpoint` if there is one: on two cores this takes hours."""
    loss_of(steps[0])  # The first pass creates the tuned tensors.
    tensors = list(model.tuned.values())
    optimiser = torch.optim.AdamW(tensors, rate, weight_decay=0, fused=True)
    saved = torch.load(checkpoint, model.device) if checkpoint.exists() else {"done": 0, "tuned": {}}
    for name, tensor in saved["tuned"].items():
        model.tuned[name].data.copy_(tensor)
    if "optimiser" in saved:
        optimiser.load_state_dict(saved["optimiser"])
    losses = []
    for done in range(saved["done"] + 1, len(steps) + 1):
        optimiser.param_groups[0]["lr"] = rate * min(1, done / max(20, len(steps) / 20), 1.5 * (1 - (done - 1) / len(steps)))
        loss = loss_of(steps[done - 1])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tensors, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.detach())
        if done % max(10, len(steps) // 40) == 0 or done == len(steps):
            print(f"  {checkpoint.stem}: step {done} of {len(steps)}, loss {torch.stack(losses).mean():.3f}", flush=True)
            losses.clear()
            torch.save({"done": done, "tuned": model.tuned, "optimiser": optimiser.state_dict()}, checkpoint)


def chunks(items: list, size: int) -> Iterator[list]:
    return (items[at : at + size] for at in range(0, len(items), size))


def pair_batches(tokens: Tokens, pairs: list[Pair], size: int, random: Random) -> list:
    """Batches of like length, so that little of each is padding."""
    encoded = [(pair, label) for a, b, label in pairs if len((pair := tokens.pair(a, b))[0]) <= MAX_PAIR_TOKENS]
    random.shuffle(encoded)
    batches = [batch for pool in chunks(encoded, size * 8) for batch in chunks(sorted(pool, key=lambda item: len(item[0][0])), size)]
    random.shuffle(batches)
    return batches


def fit_verifier(model: Encoder, tokens: Tokens, pairs: list[Pair], rate: float, size: int, random: Random, checkpoint: Path) -> None:
    def loss_of(batch: list) -> Tensor:
        logits = model.head(encode(model, [pair for pair, _ in batch]), "score", 1)[:, 0]
        # Soft targets keep a few wrong labels from teaching extreme scores.
        targets = torch.tensor([label for _, label in batch]).to(model.device) * 0.997 + 0.0005
        return F.binary_cross_entropy_with_logits(logits, targets)

    optimise(model, pair_batches(tokens, pairs, size, random), loss_of, rate, checkpoint)


@torch.no_grad()
def score(model: Encoder, tokens: Tokens, pairs: list[Pair]) -> Tensor:
    encoded = [tokens.pair(a, b) for a, b, _ in pairs]
    order = sorted(range(len(pairs)), key=lambda i: len(encoded[i][0]))
    logits = torch.empty(len(pairs))
    for batch in chunks(order, 32):
        logits[batch] = model.head(encode(model, [encoded[i] for i in batch]), "score", 1)[:, 0].cpu()
    return logits


def pool(model: Encoder, tokens: Tokens, texts: list[str], size: int) -> Tensor:
    encoded = [tokens.single(text) for text in texts]
    order = sorted(range(len(texts)), key=lambda i: len(encoded[i][0]))
    return torch.cat([encode(model, [encoded[i] for i in batch]) for batch in chunks(order, size)])[torch.tensor(order).argsort()]


def fit_embedder(model: Encoder, tokens: Tokens, groups: list[dict], questions: list[dict], steps: int, rate: float, size: int, random: Random, checkpoint: Path) -> None:
    """One pass gives the vector and the kind of question."""

    def loss_of(_step: int) -> Tensor:
        drawn = random.sample(groups, size)
        wordings = [random.sample([group["q"], *group["same"]], 2) for group in drawn]
        texts = [pair[0] for pair in wordings] + [pair[1] for pair in wordings] + [random.choice(group["different"])["text"] for group in drawn]
        rows = [{"text": text, "lang": group["lang"], "label": "ordinary"} for text, group in zip(texts, drawn * 3)] + random.sample(questions, size * 3)
        pooled = pool(model, tokens, [roughen(row["text"], row["lang"], random) for row in rows], size * 2)
        vectors = F.normalize(pooled)
        similar = vectors[:size] @ vectors[size : size * 3].T * 20
        kinds = torch.tensor([KINDS.index(row["label"]) for row in rows]).to(model.device)
        # The groups are all ordinary and far more, so each of their rows counts for less.
        weights = torch.tensor([0.5] * (size * 3) + [1.0] * (size * 3)).to(model.device)
        labels = F.cross_entropy(model.head(pooled, "kind", len(KINDS)), kinds, reduction="none")
        return F.cross_entropy(similar, torch.arange(size).to(model.device)) + (labels * weights).sum() / weights.sum()

    optimise(model, list(range(steps)), loss_of, rate, checkpoint)


@torch.no_grad()
def kinds_of(model: Encoder, tokens: Tokens, texts: list[str]) -> Tensor:
    return model.head(pool(model, tokens, texts, 64), "kind", len(KINDS)).cpu()
