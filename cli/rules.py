"""`costreplay reclassify` and `costreplay rules`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..reports.page.data_files import print_json
from ..reports.page.terminal import print_table, warn
from .opening import open_store
from .options import JsonOption, StoreOption

if TYPE_CHECKING:
    from ..models.moves import Rebucketing

NumberArgument = Annotated[int, typer.Argument(help="A rule set's number, from `costreplay rules`.")]
CallsOption = Annotated[bool, typer.Option("--calls", help="List each call that moves.")]
rules = typer.Typer(
    help="""List, show, compare and restore the store's rule sets.

    \b
    Examples:
      costreplay rules
      costreplay rules restore 1
    """
)


def reclassify(
    file: Annotated[
        Path | None, typer.Option("--rules", metavar="FILE", help="Your rules. Default: keep those in force.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would move, and change nothing.")] = False,
    calls: CallsOption = False,
    as_json: JsonOption = False,
    store: StoreOption = None,
) -> None:
    """Re-bucket past tool calls under new rules.

    No cost changes, and the rules stay in force for later ingests.

    \b
    Example:
      costreplay reclassify --rules rules.toml --dry-run
    """
    from ..store.reclassify import reclassify as rebucket
    from ..store.rule_history import rules_from_file

    given = rules_from_file(file) if file else None
    with open_store(store, only_asks=dry_run) as writer:
        result = rebucket(writer, given or writer.rules.active, apply=not dry_run)
    _print(result, as_json, calls)
    for name in result.unused_rules:
        warn(f"warning: rule {name!r} decides the bucket of no call in the store")


@rules.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, store: StoreOption = None) -> None:
    context.obj = store
    if context.invoked_subcommand is None:
        list_rule_sets(context)


@rules.command("list")
def list_rule_sets(context: typer.Context, store: StoreOption = None) -> None:
    """List the rule sets, and mark the one in force.

    \b
    Example:
      costreplay rules list
    """
    with open_store(store or context.obj, only_asks=True) as writer:
        history = writer.rules
        rows = [
            [str(kept.number), history.get(kept.number).name, kept.created_at[:16].replace("T", " "), mark]
            for kept in history.kept
            for mark in ["in force" if kept.number == history.active_number else ""]
        ]
    print_table(["Number", "Rule set", "Added (UTC)", ""], rows, text_columns=(1,))


@rules.command()
def show(context: typer.Context, number: NumberArgument, store: StoreOption = None) -> None:
    """Print your own rules in a rule set, as you wrote them.

    \b
    Example:
      costreplay rules show 2
    """
    with open_store(store or context.obj, only_asks=True) as writer:
        text = writer.rules.get(number).user_text
    print(text, end="")
    if not text:
        warn(f"Set {number} is the default rules alone.")


@rules.command()
def compare(
    context: typer.Context,
    old: NumberArgument,
    new: NumberArgument,
    calls: CallsOption = False,
    as_json: JsonOption = False,
    store: StoreOption = None,
) -> None:
    """Show which calls two rule sets put in different buckets.

    \b
    Example:
      costreplay rules compare 1 2
    """
    from ..store.reclassify import reclassify as rebucket

    with open_store(store or context.obj, only_asks=True) as writer:
        result = rebucket(writer, writer.rules.get(new), old=writer.rules.get(old), apply=False)
    _print(result, as_json, calls)


@rules.command()
def restore(context: typer.Context, number: NumberArgument, store: StoreOption = None) -> None:
    """Put an earlier rule set back in force.

    \b
    Example:
      costreplay rules restore 1
    """
    from ..store.reclassify import reclassify as rebucket

    with open_store(store or context.obj) as writer:
        result = rebucket(writer, writer.rules.get(number), apply=True)
    _print(result, as_json=False)


def _print(result: "Rebucketing", as_json: bool, has_calls: bool = False) -> None:
    from ..reports.page.privacy import shield
    from ..reports.rebucketing import print_rebucketing, rebucketing_data

    if as_json:
        print_json(rebucketing_data(shield(result), has_calls))
    else:
        print_rebucketing(shield(result), has_calls)
