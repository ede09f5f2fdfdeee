"""Reads the project's groups and questions by split, and the open sets."""

import json
from pathlib import Path

HERE = Path(__file__).parent
SPLITS = json.loads((HERE / "splits.json").read_text())

# The order of the classifiers' outputs. src/sidecar/models/reading.ts has the same lists.
KINDS = ["ordinary", "actions", "personal", "timely", "wording", "dependent"]
LANGUAGES = ["en", "es", "other"]

# Only intents whose every row falls under one kind.
INTENTS = {
    "actions": "book_flight book_hotel cancel_reservation freeze_account make_call restaurant_reservation timer uber update_playlist "
    "order_checks share_location alarm_remove alarm_set calendar_remove calendar_set email_addcontact email_sendemail "
    "iot_hue_lightoff iot_wemo_on lists_createoradd lists_remove social_post transport_taxi",
    "personal": "application_status balance bill_balance bill_due calendar credit_limit last_maintenance meeting_schedule min_payment "
    "order_status pto_balance pto_request_status pto_used rewards_balance spending_history transactions alarm_query email_query",
    "timely": "date exchange_rate time traffic weather news_query qa_stock recommendation_events transport_traffic weather_query",
    "wording": "spelling translate",
    "ordinary": "calculator calories carry_on cook_time improve_credit_score ingredients_list jump_start measurement_conversion "
    "oil_change_how plug_type recipe rollover_401k cooking_recipe qa_maths",
}


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line]


def own(folder: str, split: str) -> list[dict]:
    """Whole domains are kept aside: `cut` chooses the cuts, `report` is never looked at here."""
    held = {domain: name for name, domains in SPLITS[folder].items() for domain in domains}
    return [row for path in sorted((HERE / folder).glob("*.jsonl")) if held.get(path.stem, "train") == split for row in rows(path)]


def texts_of(group: dict) -> list[str]:
    return [group["q"], *group["same"], *(miss["text"] for miss in group["different"])]


def open_pairs(folder: Path, name: str) -> list[tuple[str, str, float]]:
    """The last 500 rows of each set are left for the report."""
    return [(row["a"], row["b"], float(row["same"])) for row in rows(folder / f"{name}.jsonl")[:-500]]


def open_questions(folder: Path, per_intent: int) -> list[dict]:
    kind_of = {intent: kind for kind, intents in INTENTS.items() for intent in intents.split()}
    questions = []
    for name, lang in [("clinc150_train", "en"), ("massive_en_train", "en"), ("massive_es_train", "es")]:
        taken: dict[str, int] = {}
        for row in rows(folder / f"{name}.jsonl"):
            taken[row["intent"]] = taken.get(row["intent"], 0) + 1
            if row["intent"] in kind_of and taken[row["intent"]] <= per_intent * (2 if lang == "es" else 1):
                questions.append({"text": row["text"], "lang": lang, "label": kind_of[row["intent"]]})
    # These teach the language alone.
    for row in rows(folder / "chat_oasst.jsonl"):
        questions.append({"text": row["text"][:100], "lang": row["lang"], "label": None})
    return questions
