"""Draws one epoch of labelled pairs from the groups, with the noise that real questions have."""

import unicodedata
from collections import Counter, defaultdict
from random import Random

from data import texts_of
from tokens import fold, words

Pair = tuple[str, str, float]

OPENINGS = {
    "en": ["Hi,", "Hello!", "Hey", "Quick question:", "Good morning,", "Sorry,", "Excuse me,", "Hi there.", "Just wondering,", "Help please."],
    "es": ["Hola,", "Buenas!", "Oye,", "Una pregunta:", "Buenos días,", "Perdona,", "Disculpe,", "Una duda,", "Buenas tardes.", "Consulta:"],
}
CLOSINGS = {"en": ["Thanks", "thank you!", "please", "pls", "thx", "Cheers"], "es": ["Gracias", "muchas gracias!", "por favor", "porfa", "Un saludo"]}


def roughen(text: str, lang: str, random: Random) -> str:
    if random.random() < 0.12:
        text = "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    if random.random() < 0.15:
        text = text.replace("¿", "").rstrip("?.")
    if random.random() < 0.05:
        text = misspell(text, random)
    if lang in OPENINGS and random.random() < 0.04:
        text = f"{random.choice(OPENINGS[lang])} {text}"
    if lang in CLOSINGS and random.random() < 0.03:
        text = f"{text} {random.choice(CLOSINGS[lang])}"
    return text


def misspell(text: str, random: Random) -> str:
    """Only inside a long plain word: a slip in a name or a short word often spells another one."""
    parts = text.split()
    long = [i for i, word in enumerate(parts) if len(word) >= 7 and word.isalpha() and word.islower()]
    if not long:
        return text
    i = random.choice(long)
    word, at = parts[i], random.randrange(2, len(parts[i]) - 2)
    parts[i] = random.choice([word[:at] + word[at + 1 :], word[:at] + word[at] + word[at:], word[:at] + word[at + 1] + word[at] + word[at + 2 :]])
    return " ".join(parts)


def overlap(a: str, b: str) -> float:
    x, y = {fold(word) for word in words(a)}, {fold(word) for word in words(b)}
    return len(x & y) / len(x | y)


class Sampler:
    def __init__(self, groups: list[dict]):
        self.groups = groups
        self.neighbours = defaultdict(list)
        for group in groups:
            self.neighbours[group["lang"], group["domain"]].append(group)
        # A word of few groups is one of substance, and so is any other such word put in its place.
        self.spread = Counter((group["lang"], word) for group in groups for word in {fold(w) for text in texts_of(group) for w in words(text)})
        # Each near miss with the paraphrase that it most resembles: the pairs that teach the most.
        self.contrasts = {
            group["id"]: [(max(group["same"], key=lambda same: overlap(same, miss["text"])), miss["text"]) for miss in group["different"]]
            for group in groups
        }

    def epoch(self, random: Random) -> list[Pair]:
        pairs = []
        for group in self.groups:
            for a, b, same in self.of_group(group, random):
                a, b = roughen(a, group["lang"], random), roughen(b, group["lang"], random)
                pairs.append((a, b, same) if random.random() < 0.85 else (b, a, same))
        return pairs

    def of_group(self, group: dict, random: Random) -> list[Pair]:
        question, same = group["q"], group["same"]
        misses = [miss["text"] for miss in group["different"]]
        # A change of surface is learnt at once, and `roughen` adds more of them.
        pairs = [(question, text, 1.0) for text in same[random.random() < 0.7 :]]
        pairs += [(*random.sample(same, 2), 1.0)]
        # Most near misses change a word or two. Without as many paraphrases that do, a small change would look suspect.
        close = group.get("close", [])
        pairs += [(question, text, 1.0) for text in close * 2] + [(random.choice(close), random.choice(misses), 0.0) for _ in close[:1]]
        pairs += [(question, text, 0.0) for text in misses]
        pairs += [(*contrast, 0.0) for contrast in random.sample(self.contrasts[group["id"]], 1)]
        # Who does what to whom is the last thing to be learnt.
        pairs += [(random.choice(same), miss["text"], 0.0) for miss in group["different"] if miss["kind"] in ("role", "direction")]
        other = random.choice(self.neighbours[group["lang"], group["domain"]])
        if other is group or random.random() < 0.7:
            return pairs
        pairs.append((question, random.choice(texts_of(other)), 0.0))
        return pairs + self.substituted(group, other, random)

    def substituted(self, group: dict, other: dict, random: Random) -> list[Pair]:
        """A paraphrase pair in which a word of substance that both share gives way to a stranger."""
        a, b = (words(text) for text in random.sample([group["q"], *group["same"]], 2))

        def is_rare(word: str) -> bool:
            return len(word) > 3 and word.isalpha() and self.spread[group["lang"], fold(word)] < len(self.groups) / 400

        shared = [word for word in a if word in b and is_rare(word)]
        strangers = [word for word in words(other["q"]) if is_rare(word) and word not in a + b]
        if not shared or not strangers:
            return []
        old, new = random.choice(shared), random.choice(strangers)
        return [(" ".join(a), " ".join(new if word == old else word for word in b), 0.0)]
