"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

_MARKUP = re.compile(r"[\\`*\[\]<|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|\A[#>=]|\A-(?=-)")


def text(words: str) -> str:
    r"""On one line.

    >>> print(text("# a_b | <i>\n*c*"))
    \# a_b \| \<i> \*c\*
    """
    return _MARKUP.sub(r"\\\g<0>", " ".join(words.split()))


def quoted(words: str) -> str:
    return "\n".join(f"> {text(line)}".rstrip() for line in words.strip().splitlines())


def verbatim(words: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", words))])
    return "\n".join([fence, *words.strip().splitlines(), fence])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def share(part: int, whole: int) -> str:
    """
    >>> share(1, 8), share(0, 0)
    ('1 (12.5%)', '0')
    """
    return f"{part:,} ({part / whole:.1%})" if whole else f"{part:,}"
