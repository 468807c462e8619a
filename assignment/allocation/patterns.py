"""The regular expressions that targeting accepts.

Clients run them with Python's `re`, JavaScript or RE2. The first two backtrack, inside a user's search request.
"""

import math
import re
from itertools import pairwise
from typing import NamedTuple

MAX_LENGTH = 1000
# How many ways through the alternatives and bounded repeats there may be, by the power of the value's length.
_MAX_CHOICES = {0: 1000, 1: 1000, 2: 30}
_ESCAPE = r"\\[\\^$.|?*+()\[\]{}/-]"
_IN_CLASS = rf"(?:{_ESCAPE}|[^\\\[\]])"
_TOKEN = re.compile(
    rf"(?P<atom>{_ESCAPE}|\[\^?+{_IN_CLASS}+\]|\((?:\?:)?|[^\\\[\]{{}}?*+])(?P<repeat>[?*+]|\{{[0-9]+(?:,[0-9]*)?\}})?"
)
_SYNTAX = (
    "Clients in different languages would not read “{}” alike. Use plain characters, escaped punctuation, "
    ". ^ $ | ( ) [a-z] ? * + and {{2,5}}. Write [0-9] for \\d, and [Aa] to ignore case."
)
_SLOW = "This pattern could take very long on some values. Start it with ^, and use fewer of * + ? and |."


class _Token(NamedTuple):
    atom: str
    repeat: str

    @property
    def choices(self) -> float:
        """How many different numbers of times it can match."""
        least, comma, most = {"?": "0,1", "*": "0,", "+": "1,"}.get(self.repeat, self.repeat[1:-1]).partition(",")
        return (int(most) - int(least) + 1 if most else math.inf) if comma else 1

    def stops_at(self, following: "_Token") -> bool:
        """Whether what follows leaves this repeat only one place to end."""
        if following.atom == "$":
            return True
        literal = following.atom[0] not in ".^|()[" and not following.repeat
        return literal and self.atom != ")" and not re.fullmatch(self.atom, following.atom[-1])


def check(pattern: str) -> None:
    """For a pattern that RE2 has accepted. Raises ValueError with a message for whoever wrote it."""
    if len(pattern) > MAX_LENGTH:
        raise ValueError(f"A pattern can have at most {MAX_LENGTH:,} characters.")
    # JavaScript sees two characters in an emoji, and Python warns that these pairs will become set operations.
    if odd := re.search(r"[\U00010000-\U0010ffff]|(?<!\\)\[[^\]]*(--|&&|~~|\|\|)", pattern):
        raise ValueError(_SYNTAX.format(odd[0]))
    tokens = _tokens(pattern)
    if any(token.atom == ")" and token.repeat not in ("", "?") for token in tokens):
        raise ValueError("A repeated group can take very long to match. Repeat one character or a [class] instead.")
    _check_cost(tokens)


def _tokens(pattern: str) -> list[_Token]:
    tokens, place = [], 0
    while place < len(pattern):
        found = _TOKEN.match(pattern, place)
        if not found or (found["repeat"] and found["atom"][0] in "^$|("):
            raise ValueError(_SYNTAX.format(pattern[place : place + 3]))
        tokens.append(_Token(found["atom"], found["repeat"] or ""))
        place = found.end()
    return tokens


def _check_cost(tokens: list[_Token]) -> None:
    """Bounds the backtracking by a constant times the square of the value's length."""
    # The last token cannot be backtracked into, since nothing after it can fail.
    pairs = [(token, following) for token, following in pairwise(tokens) if token.repeat]
    open_ended = [token.choices for token, following in pairs if not token.stops_at(following)]
    scans = any(token.choices == math.inf and token.stops_at(following) for token, following in pairs)
    branches = _branches(tokens)
    anchored = tokens[0].atom == "^" and branches[-1] == 1
    degree = open_ended.count(math.inf) + scans + (not anchored)
    if math.prod(count for count in open_ended + branches if count < math.inf) > _MAX_CHOICES.get(degree, 0):
        raise ValueError(_SLOW)


def _branches(tokens: list[_Token]) -> list[int]:
    """The number of alternatives in each group, and last in the whole pattern."""
    closed, unclosed = [], [1]
    for token in tokens:
        if token.atom[0] == "(":
            unclosed.append(1)
        elif token.atom == ")":
            closed.append(unclosed.pop())
        elif token.atom == "|":
            unclosed[-1] += 1
    return closed + unclosed
