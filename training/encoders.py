"""The two base architectures with low-rank adapters. The sidecar builds the same graphs for ONNX Runtime."""

from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from tokens import MARKS

HEADS = 12
LAYERS = 12
WORDS = "embeddings.word_embeddings.weight"


class Encoder(nn.Module):
    """Frozen base weights, plus what the adapter holds: low-rank updates, biases, norms, marks and heads."""

    epsilon: float

    def __init__(self, folder: Path, device: str, rank: int, frozen: int):
        """The first `frozen` layers stay as they are, which saves their backward pass."""
        super().__init__()
        stored = load_file(folder / "model.safetensors")
        self.precision = torch.bfloat16 if device == "cuda" or torch.cpu._is_avx512_bf16_supported() else torch.float32
        self.base = {
            name.removeprefix("deberta."): tensor.to(device, self.precision if "layer." in name and tensor.dim() == 2 else torch.float32)
            for name, tensor in stored.items()
        }
        self.width = self.base[WORDS].shape[1]
        self.device, self.rank, self.frozen = device, rank, frozen
        self.tuned: dict[str, nn.Parameter] = {}

    def own(self, name: str, initial) -> Tensor:
        """A tuned tensor, created on first use."""
        if name not in self.tuned:
            self.tuned[name] = nn.Parameter(initial().clone().to(self.device))
        return self.tuned[name]

    def is_tuned(self, name: str) -> bool:
        return name.startswith("pooler") or (name.startswith("encoder.layer.") and int(name.split(".")[2]) >= self.frozen)

    def vector(self, name: str) -> Tensor:
        return self.own(name, lambda: self.base[name]) if self.is_tuned(name) else self.base[name]

    def linear(self, x: Tensor, name: str) -> Tensor:
        weight = self.base[f"{name}.weight"]
        y = F.linear(x, weight, self.vector(f"{name}.bias"))
        if not self.is_tuned(name):
            return y
        outputs, inputs = weight.shape
        down = self.own(f"{name}.down", lambda: torch.randn(self.rank, inputs) / inputs**0.5)
        return y + F.linear(F.linear(x, down), self.own(f"{name}.up", lambda: torch.zeros(outputs, self.rank)))

    def norm(self, x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, (self.width,), self.vector(f"{name}.weight"), self.vector(f"{name}.bias"), self.epsilon)

    def head(self, x: Tensor, name: str, outputs: int) -> Tensor:
        weight = self.own(f"{name}.weight", lambda: torch.randn(outputs, self.width) / self.width)
        return F.linear(x, weight, self.own(f"{name}.bias", lambda: torch.zeros(outputs)))

    def forward(self, ids: Tensor, marks: Tensor, mask: Tensor) -> Tensor:
        x = self.norm(self.add_positions(self.base[WORDS][ids]), "embeddings.LayerNorm")
        padding = (1 - mask[:, None, None, :]) * -1e4
        for i in range(LAYERS):
            layer = f"encoder.layer.{i}"
            if i == self.frozen:
                x = x + F.one_hot(marks, MARKS).float() @ self.own("marks", lambda: torch.zeros(MARKS, self.width))
            attended = self.attend(x, f"{layer}.attention.self", padding).transpose(1, 2).flatten(2)
            x = self.norm(x + self.linear(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output.LayerNorm")
            inner = F.gelu(self.linear(x, f"{layer}.intermediate.dense"))
            x = self.norm(x + self.linear(inner, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
        return self.pool(x, mask)

    def by_head(self, x: Tensor, name: str) -> Tensor:
        return self.linear(x, name).unflatten(-1, (HEADS, -1)).transpose(1, 2)


class Bert(Encoder):
    epsilon = 1e-12

    def add_positions(self, x: Tensor) -> Tensor:
        return x + self.base["embeddings.position_embeddings.weight"][: x.shape[1]] + self.base["embeddings.token_type_embeddings.weight"][0]

    def attend(self, x: Tensor, name: str, padding: Tensor) -> Tensor:
        q, k, v = (self.by_head(x, f"{name}.{part}") for part in ("query", "key", "value"))
        return F.scaled_dot_product_attention(q, k, v, padding.to(q.dtype))

    def pool(self, x: Tensor, mask: Tensor) -> Tensor:
        return (x * mask[:, :, None]).sum(1) / mask.sum(1, keepdim=True)


class Deberta(Encoder):
    epsilon = 1e-7

    def __init__(self, *arguments):
        super().__init__(*arguments)
        # The score starts as what the base model knows already: entailment against its other two classes.
        entailment, neutral, contradiction = self.base["classifier.weight"]
        self.own("score.weight", lambda: (entailment - (neutral + contradiction) / 2)[None])

    def add_positions(self, x: Tensor) -> Tensor:
        return x

    def attend(self, x: Tensor, name: str, padding: Tensor) -> Tensor:
        batch, n, _ = x.shape
        q, k, v = (self.by_head(x, f"{name}.{part}_proj") for part in ("query", "key", "value"))
        # Up to 128 tokens, a relative position is its own bucket.
        table = self.base["encoder.rel_embeddings.weight"]
        middle = len(table) // 2
        relative = self.norm(table[middle - n + 1 : middle + n], "encoder.LayerNorm")
        position_q, position_k = (self.by_head(relative[None], f"{name}.{part}_proj") for part in ("query", "key"))
        steps = torch.arange(n, device=x.device)
        offsets = (steps[:, None] - steps[None, :] + n - 1).expand(batch, HEADS, n, n)
        to_position = (q @ position_k.mT).gather(-1, offsets)
        from_position = (k @ position_q.mT).gather(-1, offsets.mT).mT
        scale = (3 * q.shape[-1]) ** -0.5
        scores = (q @ k.mT + to_position + from_position) * scale + padding
        return scores.softmax(-1).to(v.dtype) @ v

    def pool(self, x: Tensor, mask: Tensor) -> Tensor:
        return F.gelu(self.linear(x[:, 0], "pooler.dense"))
