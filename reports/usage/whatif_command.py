"""`whatif` in the terminal and as JSON."""

from typing import Any

from msgspec.structs import asdict

from ...analysis.spend import Bill
from ...analysis.whatif import Options, WhatIf
from ...models.formats import id_start, usd, visible
from ..doubts import in_words, json_notes, print_notes
from ..page.terminal import print_table, say
from .whatif import (
    NO_OPTION,
    SAME_WORK,
    assumptions,
    cautions,
    described,
    flags,
    headline,
    range_sentence,
    setting,
    setting_note,
)


def what_if_data(found: WhatIf, bill: Bill, left_out: str | None) -> dict[str, Any]:
    return _option(found) | {
        "cost_usd": found.cost_usd,
        "compactions": found.compactions,
        "new_sessions": found.new_sessions,
        "over_window": [asdict(overflow) for overflow in found.overflows],
        "sessions": [asdict(one) | {"saving_usd": round(one.cost_usd - one.whatif_usd, 8)} for one in found.sessions],
        **_doubts(bill, left_out),
    }


def options_data(options: Options, bill: Bill, left_out: str | None) -> dict[str, Any]:
    """Nothing is changed, so the replay itself saves nothing."""
    nothing = None if bill.cost.usd is None else 0
    return {
        "cost_usd": bill.cost.usd,
        "whatif_usd": bill.cost.usd,
        **dict.fromkeys(("saving_usd", "saving_low_usd", "saving_high_usd"), nothing),
        "options": [_option(option) for option in options.recommended],
        "doubtful": [_option(option) for option in options.doubtful],
        "assumptions": [SAME_WORK],
        **_doubts(bill, left_out),
    }


def print_what_if(found: WhatIf, bill: Bill, left_out: str | None) -> None:
    say(" ".join([headline(found), *cautions(found)]))
    if (line := setting(found.changes)) and (found.saving_low_usd or 0) > 0:
        say()
        _print_setting(line, found)
    if found.sessions:
        rows = [
            [
                id_start(one.session_id),
                one.title or "",
                usd(one.cost_usd),
                usd(one.whatif_usd),
                usd(one.cost_usd - one.whatif_usd),
            ]
            for one in found.sessions
        ]
        say()
        print_table(["Id", "Session", "As it ran", "Replayed", "Saving"], rows, (0, 1))
    say()
    for sentence in assumptions(found):
        say(sentence, "- ")
    print_notes(bill, [SAME_WORK, left_out])


def print_options(options: Options, bill: Bill, left_out: str | None) -> None:
    if bill.cost.usd is None:
        say("No request has a price, so nothing can be replayed.")
    else:
        opening = (
            "These changes would have saved money, even by cautious assumptions:" if options.recommended else NO_OPTION
        )
        say(f"The bill is {in_words(bill.cost)}. {opening}")
    for number, option in enumerate(options.recommended, 1):
        say()
        say(headline(option), f"{number}. ")
        if line := setting(option.changes):
            _print_setting(line, option, "   ")
        else:
            print("   Run /clear after a long break.")
        print(visible(f"   Details:  costreplay whatif {flags(option.changes)}"))
    for option in options.doubtful:
        say()
        effect = range_sentence(option) or f" It would save {usd(option.saving_usd)}."
        say(" ".join([f"Not recommended: {described(option.changes)}.{effect}", *cautions(option)]))
    overlap = "The savings overlap. Give several flags at once to see what they save together."
    print_notes(bill, [overlap if options.recommended[1:] else None, SAME_WORK, left_out])


def _print_setting(line: str, found: WhatIf, indent: str = "") -> None:
    print(visible(f"{indent}In settings.json:  {line}"))
    if note := setting_note(found.changes):
        say(note.lstrip(), indent)


def _option(found: WhatIf) -> dict[str, Any]:
    return {
        "change": flags(found.changes),
        "whatif_usd": found.whatif_usd,
        "saving_usd": found.saving_usd,
        "saving_low_usd": found.saving_low_usd,
        "saving_high_usd": found.saving_high_usd,
        "setting": setting(found.changes),
        "assumptions": [*assumptions(found), *cautions(found), SAME_WORK],
    }


def _doubts(bill: Bill, left_out: str | None) -> dict[str, Any]:
    cost = bill.cost
    return {
        "unpriced_requests": cost.unpriced_requests,
        "is_lower_bound": cost.is_lower_bound,
        "notes": json_notes(bill, [left_out]),
    }
