"""Tells XML, HTML and RTF, whose tags would pass for words, from text."""

import re

_DECLARED = re.compile(r"<\?xml|<!doctype|<html|\{\\rtf", re.I)
_TWO_TAGS = re.compile(r"<([\w:]+)[^<>]*>\s*<([\w:]+)[^<>]*>")


def recognizes(head: str) -> bool:
    """Whether one element encloses the rest. Lines such as `<s> a <unk> </s>` are text."""
    if tags := _TWO_TAGS.match(head):
        return head.count(f"</{tags[1]}>") <= 1 and (f"</{tags[2]}>" in head or "/>" in tags[0])
    return bool(_DECLARED.match(head))
