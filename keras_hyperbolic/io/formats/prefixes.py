"""A code's parent is its longest listed prefix, once padding and check digits are set aside."""

import collections
import itertools
import re
import string
from collections.abc import Callable, Iterator

_LETTERS = string.ascii_letters + ":_-"
_RANGE = re.compile(r"([A-Z]?\d[\dA-Z]{1,2})-([A-Z]?\d[\dA-Z]{1,2})")
_CHECKED = re.compile(r"\d{4,}-\d")
_WILDCARDS = re.compile(r"(?<=\w)[-._]?(xx+|XX+|[-.*_]+)$")
_LAST_PART = re.compile(r"(.*[-./_])(\w\w+)")


def parents(codes: list[str], count_key: Callable[[str], str]) -> dict[str, str]:
    """The parent of each of these distinct codes. A dotted code implies one that has no row."""
    spans = [_RANGE.fullmatch(code) for code in codes if "-" in code]
    ranges = {x[0]: (x[1], x[2]) for x in spans if x and x[1] <= x[2] and len(x[1]) == len(x[2])}
    ranges = ranges if len(ranges) == len(spans) < 1000 else {}
    # `III` is not under `II`, and then neither is `I20` under `I`.
    listed = {code for code in codes if code.strip("IVXL")} if "III" in codes else set(codes)
    plain = [code for code in codes if code in listed and code not in ranges]
    readings = (_by_stems(stems, count_key) for stems in _stems(plain))
    found = max(readings, key=lambda x: sum(map(listed.__contains__, x.values())))
    # The rest are in the narrowest range, such as `31-33` or `A00-B99`, that holds them.
    for code in [x for x in sorted({*listed, *found.values()}) if x not in found] if ranges else ():
        low, high = ranges.get(code, (code, code))
        around = sorted(x for x, (a, b) in ranges.items() if a <= low and high[: len(b)] <= b)
        if around := [x for x in around if x != code]:
            found[code] = max(around, key=lambda x: ranges[x][0])
    # Sections `A`, `B`, ... that no code extends are headings of the numbers that follow them.
    tops = [code for code in codes if code not in found]
    runs = [list(run) for _, run in itertools.groupby(tops, str.isalpha)]
    if len(runs) > 1 and tops[0].isalpha() and all(len(run) == 1 for run in runs[::2]):
        for (heading,), below in zip(runs[::2], runs[1::2], strict=False):
            found |= {code: heading for code in below if code[0].isdigit() or code in ranges}
    return found


def nest(codes: list[str], found: dict[str, str]) -> bool:
    """Whether codes extend each other by design, and not just as `12` does `1` among ids."""
    numbers = {int(x) for code in codes if (x := code[:99].lstrip(_LETTERS)).isdecimal()}
    if len(numbers) > max(9, 0.9 * len(codes)):
        low, high = sorted(numbers)[:: len(numbers) * 9 // 10]
        if len(numbers) > 0.6 * (high - low):
            return False
    listed = set(codes)
    steps = collections.Counter((len(x), len(found[x])) for x in codes if found.get(x) in listed)
    usual = {length: count for (length, _), count in reversed(steps.most_common())}
    least = max(len(codes), 3 * any(len(x) == len(y) for x, y in found.items()))  # If padded.
    return 2 * steps.total() >= least and sum(usual.values()) > 0.7 * steps.total()


def _stems(codes: list[str]) -> Iterator[dict[str, str]]:
    """The code of each stem: as it is, without wildcards, and without the zeros that fill it."""
    yield {code: code for code in codes}
    if any(code[-1] in "xX-*_" for code in codes):
        yield {_WILDCARDS.sub("", code): code for code in codes}
    bare = [code[:-2] for code in codes] if all(map(_CHECKED.fullmatch, codes)) else codes
    size = max(map(len, bare), default=0)
    # A spreadsheet drops a leading zero.
    if bare and all(len(x) == size or (len(x) == size - 1 > 3 and x.isdecimal()) for x in bare):
        digits = [re.sub(r"\W", "", code.zfill(size)) for code in bare]
        yield dict(zip(_without_zeros(digits), codes, strict=True))


def _without_zeros(codes: list[str]) -> list[str]:
    """`03110000` is `0311`. But where a level has two digits, as in `10101510`, both stay."""
    size, listed = len(codes[0]), set(codes)

    def ends_a_level(end: int) -> bool:
        heads = {code[:end] for code in codes if code[end:].strip("0")}
        return sum(head.ljust(size, "0") in listed for head in heads) > 0.9 * len(heads)

    gaps = sum("0" in code[2:].rstrip("0") for code in codes) > len(codes) / 50
    width = 2 if gaps and size % 2 == 0 and all(map(ends_a_level, range(2, size, 2))) else 1
    first = next(filter(ends_a_level, range(1 + (size > 4), size)), size)
    ends = (max(first, len(code.rstrip("0"))) for code in codes)
    return [code[: end + -end % width] for code, end in zip(codes, ends, strict=True)]


def _by_stems(stems: dict[str, str], count_key: Callable[[str], str]) -> dict[str, str]:
    found, inside = dict[str, str](), _numbers_nest(stems)
    for stem in (pending := list(stems)):
        parent = stem.rpartition(".")[0]
        for end in range(min(len(stem), len(parent) + 100) - 1, len(parent), -1):
            if stem[:end] in stems and (inside or not stem[end - 1 : end + 1].isdecimal()):
                parent = stem[:end]
                break
        if parent and parent not in stems:
            stems[parent] = count_key(parent)
            pending.append(parent)
        if parent:
            found[stems[stem]] = stems[parent]
    return found


def _numbers_nest(stems: dict[str, str]) -> bool:
    """In some schemes `01.11` is under `01.1`. In the others it comes after `01.9` and `01.10`."""
    if not any("." in stem or stem.count("-") > 1 for stem in stems):
        return True
    parted, nested = [x.groups() for stem in stems if (x := _LAST_PART.fullmatch(stem))], 0
    for head, last in parted:
        counts = last.isdecimal() and last[0] != "0" and f"{head}9" in stems
        follows = counts and f"{head}{int(last[:99]) - 1}" in stems
        nested += head + last[0] in stems and last != "10" and not follows
    return 2 * nested >= len(parted) > 0
