"""Pairs of brackets, from the inside out."""

from collections.abc import Callable

# Text is copied once for each pair around it, so a limit keeps the time linear.
_MOST_LEVELS = 20


def replace_nested(
    text: str,
    opening: str,
    closing: str,
    render: Callable[[str, str, str], str],
    unclosed: Callable[[str], str],
) -> str:
    """`render` gets a pair's inside and the text just before and after it.

    `unclosed` gets the text after a bracket without a partner. Stray closing ones are dropped.
    """
    if opening not in text:
        return text.replace(closing, "")
    first, *rest = text.split(opening)
    pieces = [first.replace(closing, "")]
    starts: list[int] = []
    levels_inside = [0]
    for part in rest:
        starts.append(len(pieces))
        levels_inside.append(0)
        inside, *afters = part.split(closing)
        pieces.append(inside)
        for after in afters:
            if starts:
                start, levels = starts.pop(), levels_inside.pop() + 1
                if levels > levels_inside[-1]:
                    levels_inside[-1] = levels
                if levels <= _MOST_LEVELS:
                    pieces[start:] = [render("".join(pieces[start:]), pieces[start - 1], after)]
            pieces.append(after)
    for start, stop in zip(starts, [*starts[1:], len(pieces)], strict=False):
        pieces[start:stop] = [unclosed("".join(pieces[start:stop]))] + [""] * (stop - start - 1)
    return "".join(pieces)
