"""`costreplay prices`."""

from pathlib import Path
from typing import Annotated

import typer

from ..models.errors import InputError
from ..models.formats import LIST_PRICE_NOTE, counted, usd
from ..reports.terminal import print_table, say
from .host import open_store
from .options import StoreOption


def prices(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="Your prices, to keep in the store.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the bundled prices alone.")] = False,
    store: StoreOption = None,
) -> None:
    """Show the prices in force, or add your own. History is repriced at once.

    \b
    A price file is TOML, in USD per million tokens:
      prices = [{ model = "my-model", input = 3, output = 15 }]
      aliases = { "arn:aws:bedrock:…/abc123" = "claude-opus-5-6" }
    """
    from ..ledger.user_files import read_user_text

    if file and reset:
        raise InputError("give either a file or --reset, not both")
    with open_store(store) as ledger:
        if file or reset:
            ledger.use_prices(read_user_text(file) if file else "", str(file))
            totals = ledger.row("store/totals")
            unpriced = counted(totals["unpriced_requests"], "request")
            say(f"Repriced: the store now comes to {usd(totals['cost_usd'])}, with {unpriced} unpriced.")
            return
        book = ledger.prices
        book.check()
    rows = [
        [
            f"{rate.model} >{rate.prompt_over / 1000:g}k" if rate.prompt_over else rate.model,
            str(rate.before or ""),
            *(f"{amount:g}" for amount in (rate.input, rate.output, rate.write_5m, rate.write_1h, rate.read)),
            f"{rate.fast_x:g}x",
        ]
        for rate in book.rates
    ]
    print_table(["Model", "Before", "Input", "Output", "Write 5m", "Write 1h", "Read", "Fast"], rows)
    own = ", with your own last" if book.user_text else ""
    say(f"USD per million tokens, as of {book.as_of}{own}. A model's last row that applies wins. {LIST_PRICE_NOTE}")
