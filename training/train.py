"""Rebuilds models/adapter.safetensors. See docs/training.md."""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import save_file
from torch import Tensor

import data
import lexical
from encoders import Bert, Deberta
from fit import fit_embedder, fit_verifier, kinds_of, score
from frames import reframed
from pairs import Sampler, roughen
from tokens import Tokens

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEBERTA = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

# Each model's output is shifted so that its cut, chosen on the `cut` domains, lands on the sidecar's default.
MIN_CONFIDENCE = 0.9
CUT = math.log(MIN_CONFIDENCE / (1 - MIN_CONFIDENCE))
NEAR_MISSES_ACCEPTED = 0.01
ORDINARY_REFUSED = 0.025
# Without models, more misses are the price of keeping as much out.
ORDINARY_REFUSED_BY_WORDS = 0.08


@dataclass
class Recipe:
    rank: int
    frozen: int
    steps: int
    batch: int
    rate: float


EMBEDDER = Recipe(rank=8, frozen=2, steps=700, batch=32, rate=2e-3)
VERIFIER = Recipe(rank=16, frozen=4, steps=4200, batch=32, rate=6e-4)
# A last, short pass in which a quarter of the pairs change their question word.
FRAMES = Recipe(VERIFIER.rank, VERIFIER.frozen, steps=190, batch=32, rate=1.5e-4)


def base(repo: str, options: argparse.Namespace) -> Path:
    if options.models_dir:
        return options.models_dir / repo.split("/")[1]
    return Path(snapshot_download(repo, allow_patterns=["model.safetensors", "tokenizer.json"]))


def ordinary_texts(split: str, count: int) -> list[dict]:
    texts = [{"text": text, "lang": group["lang"], "label": "ordinary"} for group in data.own("groups", split) for text in data.texts_of(group)]
    return Random(0).sample(texts, count)


def is_classed(row: dict) -> bool:
    return bool(row["label"]) and row["lang"] in ("en", "es")


def shift_for(kinds: Tensor, refused: float) -> Tensor:
    """What to add to the logits of ordinary questions so that this share of them is refused."""
    barred = torch.tensor([kind in ("actions", "personal", "timely") for kind in data.KINDS])
    return -(kinds[:, barred].logsumexp(1) - kinds[:, ~barred].logsumexp(1)).quantile(1 - refused) * barred


def cut_questions() -> list[str]:
    return [row["text"] for row in data.own("questions", "cut") if row["label"] == "ordinary"]


def train_embedder(options: argparse.Namespace, words: dict[str, Tensor]) -> dict[str, Tensor]:
    folder, recipe = base(MINILM, options), EMBEDDER
    model, tokens = Bert(folder, DEVICE, recipe.rank, recipe.frozen), Tokens(folder)
    questions = [row for row in data.own("questions", "train") + data.open_questions(options.open_sets, 12) if is_classed(row)]
    fit_embedder(model, tokens, data.own("groups", "train"), questions, recipe.steps, recipe.rate, recipe.batch, Random(0), options.checkpoints / "embedder.pt")
    # The sidecar adds the two classifiers' logits, so the cut is chosen for their sum.
    texts = cut_questions() + [row["text"] for row in ordinary_texts("cut", 600)]
    kinds = kinds_of(model, tokens, texts) + lexical.logits(words, "kind", lexical.bags(texts)).detach()
    model.tuned["kind.bias"].data += shift_for(kinds, ORDINARY_REFUSED).to(DEVICE)
    return model.tuned


def train_verifier(options: argparse.Namespace) -> dict[str, Tensor]:
    folder, recipe, random = base(DEBERTA, options), VERIFIER, Random(0)
    model, tokens = Deberta(folder, DEVICE, recipe.rank, recipe.frozen), Tokens(folder)
    sampler = Sampler(data.own("groups", "train"))
    outside = [pair for name in ("paws_wiki_test", "pawsx_es_dev", "svamp_negatives") for pair in data.open_pairs(options.open_sets, name)]
    pairs = []
    while len(pairs) < recipe.steps * recipe.batch:
        epoch = sampler.epoch(random) + random.sample(outside, len(sampler.groups) // 2)
        pairs += random.sample(epoch, len(epoch))
    fit_verifier(model, tokens, pairs[: recipe.steps * recipe.batch], recipe.rate, recipe.batch, random, options.checkpoints / "verifier.pt")
    frames = reframed(sampler.groups, random)
    pairs = frames + random.sample(pairs, FRAMES.steps * FRAMES.batch - len(frames))
    fit_verifier(model, tokens, pairs, FRAMES.rate, FRAMES.batch, random, options.checkpoints / "frames.pt")
    misses = [(group["q"], miss["text"], 0.0) for group in data.own("groups", "cut") for miss in group["different"]]
    model.tuned["score.bias"].data += CUT - score(model, tokens, misses).quantile(1 - NEAR_MISSES_ACCEPTED).item()
    return model.tuned


def train_lexical(options: argparse.Namespace) -> dict[str, Tensor]:
    own, outside, random = data.own("questions", "train"), data.open_questions(options.open_sets, 40), Random(0)
    weighted = [(row, weight) for rows, weight in [(own, 1.0), (outside, 0.3), (ordinary_texts("train", 20_000), 0.15)] for row in rows]
    texts = [(roughen(row["text"], row["lang"], random), row, weight) for row, weight in weighted]
    tuned = lexical.fit_lexical("kind", data.KINDS, [(text, row["label"], weight) for text, row, weight in texts if is_classed(row)])
    tuned["kind.bias"].data += shift_for(lexical.logits(tuned, "kind", lexical.bags(cut_questions())).detach(), ORDINARY_REFUSED_BY_WORDS)
    return tuned | lexical.fit_lexical("language", data.LANGUAGES, [(text, row["lang"], 1.0) if row["lang"] in ("en", "es") else (text, "other", 3.0) for text, row, _ in texts])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("open_sets", type=Path, help="the folder of the open sets, as JSON Lines")
    parser.add_argument("--models-dir", type=Path, help="a folder of the base models, in place of Hugging Face")
    parser.add_argument("--checkpoints", type=Path, default=data.HERE.parent / "build" / "checkpoints", help="a run goes on from what is here")
    parser.add_argument("--out", type=Path, default=data.HERE.parent / "models" / "adapter.safetensors")
    options = parser.parse_args()
    options.checkpoints.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    words = train_lexical(options)
    models = {"lexical": words, "embedder": train_embedder(options, words), "verifier": train_verifier(options)}
    save_file({f"{model}.{name}": tensor.detach().half().cpu().contiguous() for model, tuned in models.items() for name, tensor in tuned.items()}, options.out)
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
