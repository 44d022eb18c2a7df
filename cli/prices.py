"""`costreplay prices`."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..models.errors import InputError
from ..models.formats import listed, price_note
from ..reports.page.terminal import print_table, say
from .ingest import describe_store
from .opening import open_store
from .options import StoreOption

if TYPE_CHECKING:
    from ..pricing.table import PriceBook

_SECOND_HAND = "†"


def prices(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Your prices, to add to those in the store.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the bundled prices alone.")] = False,
    store: StoreOption = None,
) -> None:
    """Show the prices in force, or add your own. History is repriced at once.

    \b
    A price file is TOML, in USD per million tokens:
      multiplier = 0.85
      prices = [{ model = "my-model", input = 3, output = 15 }]
      aliases = { "arn:aws:bedrock:…/abc123" = "claude-opus-5-6" }

    \b
    Example:
      costreplay prices
    """
    from ..models.files import read_user_text, write_atomically
    from ..pricing.user_file import with_prices_added

    if file and reset:
        raise InputError("give either a file or --reset, not both")
    with open_store(store, only_asks=not (file or reset)) as writer:
        if file or reset:
            text, changed = (
                with_prices_added(writer.prices.user_text, read_user_text(file), str(file)) if file else ("", [])
            )
            write_atomically(writer.folder.prices, text.encode())
            writer.inputs_changed()
            say(f"Repriced.{f' This replaces what you gave before for {listed(changed, 8)}.' * bool(changed)}")
            describe_store(writer)
            return
        book = writer.prices
        book.check()
    print_table(["Model", "Input", "Output", "Write 5m", "Write 1h", "Read", "Fast"], _rows(book))
    if book.aliases:
        say()
        print_table(["Priced as", "Alias"], ([model, alias] for alias, model in book.aliases.items()), (0, 1))
    say()
    own = ", with your own last" if book.user_text else ""
    scaled = f" Every price is then multiplied by {book.multiplier:g}." if book.multiplier != 1 else ""
    say(f"USD per million tokens, as of {book.as_of}{own}. If several rows fit a request, the last is used.{scaled}")
    say("Write and Read are for the cache. OpenAI's models have one price for writes, shown under Write 5m.")
    say(f"Fast multiplies the prices in fast mode. {_SECOND_HAND} marks a price that is not from OpenAI's own list.")
    say(price_note(bool(book.user_text)))


def _rows(book: "PriceBook") -> Iterator[list[str]]:
    """A tier or an earlier price goes under its model's name, since one line for both would not fit."""
    for model, its_rates in groupby(book.rates, key=lambda rate: rate.model):
        name = model + _SECOND_HAND * book.is_second_hand(model)
        for number, rate in enumerate(its_rates):
            tier = f"over {rate.prompt_over / 1000:g}k" if rate.prompt_over else ""
            only = ", ".join(filter(None, [tier, f"before {rate.before}" if rate.before else ""]))
            if only and not number:
                yield [name, *[""] * 6]
            amounts = (rate.input, rate.output, rate.write_5m, rate.write_1h, rate.read)
            yield [f"  {only}" if only else name, *(f"{amount:g}" for amount in amounts), f"{rate.fast_x:g}x"]
