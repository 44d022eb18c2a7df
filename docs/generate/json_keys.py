"""docs/json.md: the keys described in keys/*.toml, once they are shown to be those that the commands print."""

from ...models.formats import listed
from .commands import every_command
from .json_samples import outputs
from .json_shapes import Shape, Survey, read_shapes
from .markdown import UndescribedError, link, paragraphs, table, wrapped


def page() -> str:
    shapes = read_shapes()
    described = {command: name for name, shape in shapes.items() for command in shape.commands}
    with_json = {name for name, its in every_command().items() if any("--json" in p.opts for p in its.command.params)}
    if differing := sorted(with_json ^ {command.partition(" --")[0] for command in described}):
        raise UndescribedError(
            f"`{name}` must either have both --json and a table in docs/generate/keys, or neither" for name in differing
        )
    survey = Survey(shapes)
    for command, output in outputs():
        name = described[command]
        survey.visit(f"list of {name}" if shapes[name].is_list else name, output, f"`{command}`")
    if problems := survey.problems():
        raise UndescribedError(problems)
    contents = ", ".join(link(name, command) for command, name in described.items())
    sections = (part for name, shape in shapes.items() for part in _section(name, shape, shapes))
    return paragraphs([wrapped(f"Commands: {contents}."), *sections])


def _section(name: str, shape: Shape, shapes: dict[str, Shape]) -> list[str]:
    rows = [
        (", ".join(f"`{key}`" for key in keys.split()), _linked(kind, shapes), meaning)
        for keys, (kind, meaning) in shape.keys.items()
    ]
    also = f"It {'also ' * bool(rows)}has the keys of {listed([link(other) for other in shape.includes])}."
    about = f"{shape.about} {also if shape.includes else ''}".strip()
    return [
        f"{'##' if shape.commands or not (rows or shape.includes) else '###'} {name}",
        wrapped(about),
        table(("Key", "Type", "Meaning"), rows) if rows else "",
    ]


def _linked(kind: str, shapes: dict[str, Shape]) -> str:
    name = kind.removesuffix(", optional").removesuffix(" or null").rpartition(" of ")[2]
    return kind.replace(name, link(name)) if name in shapes else kind
