"""Draws the backtest on the concepts page, from its result."""

from collections.abc import Iterator

from prequent import Result

LEFT, TOP, PITCH, SIDE = 110, 66, 40, 34
TRAINED, SEEN, FORECAST, HIDDEN = "#1f6fc5", "#a9cbee", "#f6b45c", "#eceff2"
LEGEND = {
    TRAINED: "trained on",
    SEEN: "read, but not trained on",
    FORECAST: "forecast, with its step",
    HIDDEN: "not used",
}


def backtest_drawing(result: Result) -> str:
    """An SVG with a row for each origin and a square for each step of one series."""
    width = LEFT + PITCH * len(result.table) + 14
    height = TOP + PITCH * len(result.origins) + 44
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13" fill="#1f2933">\n'
        '<rect width="100%" height="100%" fill="white"/>\n'
        + "\n".join(_shapes(result))
        + "\n</svg>\n"
    )


def _shapes(result: Result) -> Iterator[str]:
    origins, days = list(result.origins["row"]), result.table.index.get_level_values("time").day
    split = origins[0] + 1
    for label, first, stop in [("training span", 0, split), ("test span", split, len(days))]:
        left, right = LEFT + PITCH * first, LEFT + PITCH * (stop - 1) + SIDE
        yield f'<path d="M{left} 36v-7H{right}v7" fill="none" stroke="#52606d"/>'
        yield _text((left + right) // 2, 21, label)
    yield _text(14, TOP - 9, "day of March", "start")
    for column, day in enumerate(days):
        yield _text(LEFT + PITCH * column + SIDE // 2, TOP - 9, day)
    for row, origin in enumerate(origins):
        y = TOP + PITCH * row
        yield _text(14, y + 22, f"origin {days[origin]}", "start")
        for column in range(len(days)):
            x, step = LEFT + PITCH * column, column - origin
            if step in result.task.steps:
                yield from (_square(x, y, FORECAST), _text(x + SIDE // 2, y + 22, step))
            else:
                yield _square(x, y, TRAINED if column < split else HIDDEN if step > 0 else SEEN)
            if not step:
                yield _dot(x + SIDE // 2, y + SIDE // 2)
    x, y = 14, TOP + PITCH * len(origins) + 12
    yield from (_dot(x + 8, y + 8), _text(x + 22, y + 13, "origin", "start"))
    x += 80
    for colour, label in LEGEND.items():
        yield from (_square(x, y, colour, 16), _text(x + 22, y + 13, label, "start"))
        x += 36 + 7 * len(label)


def _square(x: int, y: int, colour: str, side: int = SIDE) -> str:
    return f'<rect x="{x}" y="{y}" width="{side}" height="{side}" rx="4" fill="{colour}"/>'


def _dot(x: int, y: int) -> str:
    return f'<circle cx="{x}" cy="{y}" r="6" stroke="white" stroke-width="2"/>'


def _text(x: int, y: int, text: object, side: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{side}">{text}</text>'
