"""The tables that Python computes for the SQL models: prices, the names that models are priced by, and buckets."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from xxhash import xxh3_64_hexdigest

from .. import __version__
from ..sql.database import Database, Row, query_text
from ..sql.runner import Filled
from .prices import PriceBook
from .rulesets import RuleSet

if TYPE_CHECKING:
    from ..classify.classifier import Classifier, Label


def prices(database: Database, book: PriceBook) -> Filled:
    def fill() -> None:
        if not database.rows("select 1 from prices limit 1"):
            book.check()
            database.insert(
                "prices",
                ({"rank": n, "web_search": book.web_search_usd, **rate._asdict()} for n, rate in enumerate(book.rates)),
            )

    return Filled(_version_of(book), fill)


def model_names(database: Database, book: PriceBook) -> Filled:
    def fill() -> None:
        if models := [row["model"] for row in database.rows(query_text("store/unnamed_models"))]:
            book.check()
            database.insert("model_names", ({"model": model, "priced_as": book.priced_as(model)} for model in models))

    return Filled(_version_of(book), fill)


def labels(database: Database, rules: RuleSet, known: "Mapping[int, Label]") -> Filled:
    """`known` has labels already made under these rules, by the signature of the call."""

    def fill() -> None:
        if calls := database.rows(query_text("store/unlabelled_calls")):
            classifier = rules.classifier()
            database.insert("labels", (_label_row(call, classifier, known) for call in calls))

    return Filled(f"{__version__} {rules.digest}", fill)


def _label_row(call: Row, classifier: "Classifier", known: "Mapping[int, Label]") -> Row:
    label = known.get(call["signature"]) or classifier.label(call["tool_name"], call["command"])
    return {
        "signature": call["signature"],
        "bucket": label.bucket,
        "rule": label.rule,
        "program": label.program,
        "is_partial": label.is_partial,
        "is_known": label.is_known,
    }


def _version_of(book: PriceBook) -> str:
    return xxh3_64_hexdigest(f"{__version__}\0{book.our_text}\0{book.user_text}".encode())
