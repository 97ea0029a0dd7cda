"""Splits a JSON value into records, and flattens each to its leaves, whatever its shape."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from tgcview.formats.exports.signs import SIGN

Leaves = dict[str, Any]
"""A record's strings and numbers, by their paths in it."""

_TAG = re.compile(r"[\w.-]+:\S*", re.ASCII)
_NAMES = ("field", "key", "name")
_SHORT_ROW = 3


def flatten(value: Any, columns: Sequence[str], path: str = "") -> tuple[Leaves, list[tuple[str, list[Any]]]]:
    """Also gives the lists that hold further records, with their paths. `columns` name the cells of a row."""
    leaves: Leaves = {}
    lists: list[tuple[str, list[Any]]] = []

    def add(path: str, value: Any) -> None:
        if type(value) is dict:
            for key, member in value.items():
                if type(member) is str:
                    leaves[f"{path}.{key}"] = member
                else:
                    add(f"{path}.{key}", member)
        elif type(value) is not list:
            leaves[path] = value
        elif members := _as_members(value) or (not path and _as_row(value, columns)):
            add(path, members)
        elif len(value) == 1 and type(value[0]) is str:
            leaves[f"{path}[]"] = value[0]
        elif value and all(type(each) is int and 0 <= each < 256 for each in value):
            # journald writes a message that has control characters as its bytes.
            leaves[path] = bytes(value).decode(errors="replace")
        elif value:
            lists.append((f"{path}[]", value))

    add("" if isinstance(value, dict | list) else path, value)
    return leaves, lists


def column_names(lists: Sequence[tuple[str, list[Any]]]) -> list[str]:
    """From a list beside the rows, as Azure, Splunk and Elasticsearch's SQL write one."""
    for path, items in lists:
        if path.lower().endswith(("columns[]", "fields[]")):
            return [str(each.get("name", n) if type(each) is dict else each) for n, each in enumerate(items)]
    return []


def _as_members(items: list[Any]) -> dict[str, Any] | None:
    """A list of names with values, as `{"field": "@message", "value": ...}` or "pod_name:shop-1"."""
    members = dict(_named(items))
    return members if len(members) == len(items) else None


def _named(items: list[Any]) -> Iterator[tuple[str, Any]]:
    for item in items:
        if type(item) is str and _TAG.fullmatch(item) and not item[0].isdigit():
            yield item.partition(":")[::2]
        elif type(item) is dict and len(item) == 2 and "value" in item:
            yield from ((str(item[key]), item["value"]) for key in _NAMES if key in item)
        else:
            return


def _as_row(items: list[Any], columns: Sequence[str]) -> dict[str, Any] | None:
    """A row has one line of a log among its cells. A list with several is a list of lines."""
    if len(items) == len(columns):
        return dict(zip(columns, items, strict=True))
    if all(isinstance(each, dict | list) for each in items):
        return None
    texts = {each for each in items if type(each) is str} if len(items) > _SHORT_ROW else ()
    if sum(SIGN.search(text) is not None for text in texts) > 1:
        return None
    return {str(place): cell for place, cell in enumerate(items)}
