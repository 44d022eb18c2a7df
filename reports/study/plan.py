"""What `study plan` prints."""

from typing import Any

from ...models.formats import percent, usd, whole
from ...studies.statistics.planning import Plan, Plans
from ..page.blocks import Block, Heading, Paragraph, Table

_TYPICAL = "There are too few runs to tell how much yours vary, so these sizes are for a typical study."


def plan_data(plans: Plans) -> dict[str, Any]:
    return {
        "saving": plans.saving,
        "comparisons": plans.comparisons,
        "plans": [plan._asdict() for plan in plans.like],
        "suite_plans": [plan._asdict() for plan in plans.these],
        "notes": [_TYPICAL] * any(plan.is_typical_noise for plan in plans.like),
    }


def plan_blocks(plans: Plans) -> list[Block]:
    introduction = (
        f"Each row is a study that is large enough to prove a saving of {percent(plans.saving)}. If an arm really "
        "saves that much, about four such studies in five will show it."
        + f" The sizes allow for making {plans.comparisons:,} comparisons at once."
        * (plans.comparisons > 1)
    )
    blocks: list[Block] = [Paragraph(introduction), *map(Paragraph, plan_data(plans)["notes"])]
    blocks += [Heading("To prove it for tasks like these"), _table(plans.like)]
    blocks += [Heading("To prove it for these tasks only"), _table(plans.these)] if plans.these else []
    closing = (
        "Sizes that are worked out from a few runs can be twice what is needed."
        if any(plan.arm for plan in plans.like)
        else "For your own sizes and costs, run a small study first, and then: costreplay study plan study.toml"
    )
    return [*blocks, Paragraph(closing)]


def _table(plans: list[Plan]) -> Table:
    rows = [
        [
            f"{plan.arm} vs {plan.against}{f' ({plan.setting})' if plan.setting else ''}" if plan.arm else "two arms",
            whole(plan.tasks),
            whole(plan.repeats),
            usd(plan.cost_usd),
        ]
        for plan in plans
    ]
    return Table(["Comparison", "Tasks", "Repeats of each task", "Cost of all arms"], rows)
