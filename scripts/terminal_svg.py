"""A terminal screen as SVG. Dots, blocks and rules are shapes, so the picture needs no special font."""

import unicodedata
from collections.abc import Iterable, Sequence
from html import escape

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

W, H, MARGIN = 8, 17, 8
_BRAILLE = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
_ARMS = {"LEFT": (0, H / 2), "RIGHT": (W, H / 2), "UP": (W / 2, 0), "DOWN": (W / 2, H)}


def render(rows: Sequence[Iterable[Segment]], columns: int, background: str, foreground: str) -> str:
    fills: dict[str, list[str]] = {}
    strokes: dict[tuple[str, float], list[str]] = {}
    backs, texts = [], []
    for number, row in enumerate(rows):
        x, y = 0, number * H
        for text, given, _ in row:
            style = given or Style()
            color = (
                style.color.get_truecolor().hex if style.color and not style.color.is_default else foreground
            )
            back = (
                style.bgcolor.get_truecolor().hex
                if style.bgcolor and not style.bgcolor.is_default
                else background
            )
            color, back = (back, color) if style.reverse else (color, back)
            if back != background:
                backs.append(
                    f'<rect x="{x}" y="{y}" width="{cell_len(text) * W}" height="{H}" fill="{back}"/>'
                )
            # Word by word, since some viewers place only the first letter of a text.
            words: list[list[tuple[str, str]]] = [[]]
            for char in text:
                if area := _area(char, x, y):
                    fills.setdefault(color, []).append(area)
                elif rule := _rule(char, x, y):
                    strokes.setdefault((color, 3 if "HEAVY" in unicodedata.name(char) else 1), []).append(
                        rule
                    )
                elif char != " ":
                    words[-1].append((str(x), char))
                elif words[-1]:
                    words.append([])
                x += cell_len(char) * W
            for letters in filter(None, words):
                places, chars = zip(*letters, strict=True)
                weight = ' font-weight="bold"' if style.bold else ""
                texts.append(
                    f'<text x="{" ".join(places)}" y="{y + 13}" fill="{color}"{weight}>{escape("".join(chars))}</text>'
                )
    width, height = columns * W + 2 * MARGIN, len(rows) * H + 2 * MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
            ' font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="13.2">',
            f'<rect width="{width}" height="{height}" rx="8" fill="{background}"/>',
            f'<g transform="translate({MARGIN} {MARGIN})">',
            *backs,
            *(f'<path fill="{color}" d="{"".join(parts)}"/>' for color, parts in fills.items()),
            *(
                f'<path fill="none" stroke="{c}" stroke-width="{w}" d="{"".join(parts)}"/>'
                for (c, w), parts in strokes.items()
            ),
            *texts,
            "</g></svg>\n",
        ]
    )


def _area(char: str, x: int, y: int) -> str:
    if "⠁" <= char <= "⣿":
        dots = (place for bit, place in enumerate(_BRAILLE) if ord(char) >> bit & 1)
        return "".join(f"M{x + 1 + 4 * across} {y + 1 + 4.25 * down:g}h2v2h-2z" for across, down in dots)
    if "▁" <= char <= "█":
        return f"M{x} {y + H}h{W}v-{H * (ord(char) - 0x2580) / 8:g}h-{W}z"
    return ""


def _rule(char: str, x: int, y: int) -> str:
    if not "─" <= char <= "╿":
        return ""
    name = unicodedata.name(char).replace("HORIZONTAL", "LEFT RIGHT").replace("VERTICAL", "UP DOWN")
    ends = [f"{x + dx:g} {y + dy:g}" for arm, (dx, dy) in _ARMS.items() if arm in name]
    middle = f"{x + W / 2:g} {y + H / 2:g}"
    if len(ends) == 2:
        return f"M{ends[0]}{'Q' if 'ARC' in name else 'L'}{middle} {ends[1]}"
    return "".join(f"M{middle}L{end}" for end in ends)
