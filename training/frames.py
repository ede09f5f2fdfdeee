"""Pairs that differ in their question word. In the groups such a change is nearly always a near miss, so a verifier learns to refuse them all."""

import re
from random import Random

from pairs import Pair

# Rewritings that keep a question's meaning.
REFRAMINGS = [
    (r"^How much (does|do|will) (.+) cost\b", r"What \1 \2 cost"),
    (r"^How much is (a|an|the) (.+ (ticket|fee|fare|plan|permit|subscription))\?", r"What does \1 \2 cost?"),
    (r"^What (is|was|are) the (\w+est|most \w+|best) ", r"Which \1 the \2 "),
    (r"^Which (?!is|are|was|of|one|way)(\w+) ", r"What \1 "),
    (r"^What (documents|languages|ingredients|countries|tools|foods|items|types?|kinds?|size|payment) ", r"Which \1 "),
    (r"^What time (does|do|is) (?!it)", r"When \1 "),
    (r"^(?:In what|What) year ", r"In which year "),
    (r"^Why (is|are) (.+)\?", r"For what reason \1 \2?"),
    (r"^¿Cuánto (cuesta|vale) ", r"¿Qué precio tiene "),
    (r"^¿A qué hora ", r"¿Cuándo "),
    (r"^¿Qué (documentos|requisitos|idiomas|países|alimentos|ingredientes) ", r"¿Cuáles \1 "),
    (r"^¿Por qué ", r"¿Por qué motivo "),
]

COUNTRIES = "Kenya Norway Chile Japan Egypt Poland Vietnam Ecuador Portugal Morocco Ireland Turkey Ghana Sweden Bolivia Greece".split()
COMPANIES = "Nokia IKEA Toyota Siemens Lego Adobe Philips Zara Samsung Airbus".split()
THINGS = ["the telephone", "the radio", "the zipper", "the microscope", "the bicycle", "the stethoscope", "the transistor", "dynamite"]

# For each list of fillers: wordings that ask the same, then near misses.
TEMPLATES = [
    (COUNTRIES, ["What is the capital of #?", "Which city is the capital of #?", "What city serves as #'s capital?", "Which is the capital of #?"], ["Which city is the largest in #?", "Which city was the former capital of #?", "How big is the capital of #?"]),
    (COUNTRIES, ["What is the longest river in #?", "Which river is the longest in #?", "Which is #'s longest river?"], ["Which river is the widest in #?", "How long is the longest river in #?"]),
    (COUNTRIES, ["What is the national animal of #?", "Which animal is the national animal of #?", "Which species is #'s national animal?"], ["Which flower is the national flower of #?"]),
    (COUNTRIES, ["What is spoken in #?", "Which language is spoken in #?", "What language do they speak in #?"], ["Which sport is played in #?", "How many languages are spoken in #?"]),
    (COUNTRIES, ["What is the best time to visit #?", "When is the best time to visit #?", "Which time of year is best for visiting #?"], ["Which city is the best to visit in #?", "When is the worst time to visit #?"]),
    (COUNTRIES, ["What is the main port of #?", "Which city is the main port of #?", "Which is the main port of #?"], ["Which city has the main airport of #?"]),
    (COUNTRIES, ["What is the currency of #?", "Which currency is used in #?", "What money do they use in #?"], ["Which currency was used before in #?"]),
    (COMPANIES, ["Where is the headquarters of #?", "Which city is # headquartered in?", "In what city is # based?"], ["Which city was # founded in?", "Who is the head of #?"]),
    (COMPANIES, ["When was # founded?", "In which year was # founded?", "What year was # founded?"], ["Where was # founded?", "Why was # founded?"]),
    (THINGS, ["Who invented #?", "Which person invented #?", "Who was the inventor of #?"], ["Which country invented #?", "When was # invented?"]),
]


def reframed(groups: list[dict], random: Random) -> list[Pair]:
    pairs = []
    for text in (text for group in groups for text in [group["q"], *group["same"]]):
        rule = next((rule for rule in REFRAMINGS if re.search(rule[0], text)), None)
        if rule:
            pairs.append((text, re.sub(*rule, text), 1.0))
    pairs = random.sample(pairs, min(len(pairs), 900))
    for fillers, same, different in TEMPLATES:
        for filler in fillers:
            for _ in range(3):
                pairs.append((*(text.replace("#", filler) for text in random.sample(same, 2)), 1.0))
            pairs.append((random.choice(same).replace("#", filler), random.choice(different).replace("#", filler), 0.0))
            pairs.append((*(text.replace("#", name) for text, name in zip(random.sample(same, 2), random.sample(fillers, 2))), 0.0))
    return [(a, b, same) if random.random() < 0.5 else (b, a, same) for a, b, same in pairs]
