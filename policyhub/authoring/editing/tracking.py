"""Which entry of a document became which, judged from its data before and after a change."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, TypeAlias

from policyhub.authoring.problems import Path

# The new path of each entry that is still there, by its old path.
Counterparts: TypeAlias = dict[Path, Path]

_MAX_COMPARISONS = 100_000


def same(one: Any, other: Any) -> bool:
    """Whether two values are equal as the format reads them, to which 9 and "9" are one word."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return bool((type(one) is type(other) and one == other) or one == json.dumps(other))


class Tracker:
    """Finds where each entry of some data has gone after a change in place.

    Make it before the change, so that even equal entries can be told apart.
    """

    def __init__(self, data: Any) -> None:
        # The values are held, since Python gives a freed object's id to another.
        self._origins = {id(value): (path, value) for path, value in _collections((), data)}
        self._found: Counterparts = {}
        self._gone: list[tuple[Path, Any]] = []
        self._come: list[tuple[Path, Any]] = []

    def counterparts(self, before: Any, after: Any) -> Counterparts:
        self._found, self._gone, self._come = {}, [], []
        self._follow((), before, (), after)
        # An item that left one list may have joined another, as a hook does its new event.
        gone, come = (
            [item for path, value in side for item in _items(path, value)]
            for side in (self._gone, self._come)
        )
        for old, new in self._pairs(gone, come).items():
            self._follow(*gone[old], *come[new])
        return self._found

    def _follow(self, old_path: Path, old: Any, new_path: Path, new: Any) -> None:
        self._found.setdefault(old_path, new_path)
        olds, news = _children(old_path, old), _children(new_path, new)
        if isinstance(old, dict) and isinstance(new, dict):
            for key in old.keys() & new.keys():
                self._follow((*old_path, key), old[key], (*new_path, key), new[key])
            olds = [child for child in olds if child[0][-1] not in new]
            news = [child for child in news if child[0][-1] not in old]
            pairs = self._pairs(olds, news)  # renamed
        elif isinstance(old, list) and isinstance(new, list):
            pairs = _with_replacements(self._pairs(olds, news), len(olds), len(news))
        elif isinstance(new, dict if isinstance(old, list) else list) and _wraps(new, old):
            olds = [(old_path, old)]  # a short form has become a part of the long one
            pairs = self._pairs(olds, news)
        else:
            news = [(new_path, new)]
            pairs = self._pairs(olds, news)
        for one, other in pairs.items():
            self._follow(*olds[one], *news[other])
        taken = set(pairs.values())
        self._gone += (child for at, child in enumerate(olds) if at not in pairs)
        self._come += (child for at, child in enumerate(news) if at not in taken)

    def _pairs(self, olds: list[tuple[Path, Any]], news: list[tuple[Path, Any]]) -> dict[int, int]:
        """Indexes of the same object, else of equal values, else of those that are most alike."""
        if not olds or not news:
            return {}
        at_path = {path: at for at, (path, _) in enumerate(olds)}
        origins = (self._origins.get(id(value), (None,))[0] for _, value in news)
        pairs = {at_path[path]: at for at, path in enumerate(origins) if path in at_path}
        before, after = ([value for _, value in side] for side in (olds, news))
        _pair_equal(pairs, before, after)
        _pair_alike(pairs, before, after)
        return pairs


def _pair_equal(pairs: dict[int, int], olds: list[Any], news: list[Any]) -> None:
    before, after = ([json.dumps(it, sort_keys=True) for it in side] for side in (olds, news))
    left, right = map(deque, _unpaired(pairs, len(olds), len(news)))
    # The unchanged ends come first, so that of two equal words the right one goes.
    while left and right and before[left[0]] == after[right[0]]:
        pairs[left.popleft()] = right.popleft()
    while left and right and before[left[-1]] == after[right[-1]]:
        pairs[left.pop()] = right.pop()
    if len(left) == len(right):
        pairs |= {a: b for a, b in zip(left, right, strict=True) if before[a] == after[b]}
    left, right = map(deque, _unpaired(pairs, len(olds), len(news)))
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for old in left:
        waiting[before[old]].append(old)
    for new in right:
        if waiting[after[new]]:
            pairs[waiting[after[new]].popleft()] = new


def _pair_alike(pairs: dict[int, int], olds: list[Any], news: list[Any]) -> None:
    left, right = _unpaired(pairs, len(olds), len(news))
    if len(left) * len(right) > _MAX_COMPARISONS:
        return
    before, after = {at: _words(olds[at]) for at in left}, {at: _words(news[at]) for at in right}
    scores = [
        (
            _likeness(before[old], after[new]) + _same_id(olds[old], news[new]),
            -abs(old - new),
            old,
            new,
        )
        for old in left
        for new in right
    ]
    for score, _, old, new in sorted(scores, reverse=True):
        if score > 0.5 and old in before and new in after:
            pairs[old] = new
            del before[old], after[new]


def _with_replacements(pairs: dict[int, int], olds: int, news: int) -> dict[int, int]:
    """Also pairs each item that is gone with the new one that stands in its place."""
    taken, place = set(pairs.values()), 0
    for old in range(olds):
        if old not in pairs and place < news and place not in taken:
            pairs[old] = place
            taken.add(place)
        place = pairs[old] + 1 if old in pairs else place
    return pairs


def _unpaired(pairs: dict[int, int], olds: int, news: int) -> tuple[list[int], list[int]]:
    return sorted({*range(olds)} - pairs.keys()), sorted({*range(news)} - {*pairs.values()})


def _wraps(outer: Any, inner: Any) -> bool:
    """Whether `inner` is more likely a part of `outer` than the other way round."""
    return any(type(child) is type(inner) for _, child in _children((), outer))


def _likeness(one: set[str], other: set[str]) -> float:
    """The share of the smaller one's words that both have."""
    return len(one & other) / (min(len(one), len(other)) or 1)


def _same_id(one: Any, other: Any) -> bool:
    both = isinstance(one, dict) and isinstance(other, dict)
    return both and any(key in one and one[key] == other.get(key) for key in ("id", "name"))


def _words(value: Any) -> set[str]:
    if isinstance(value, dict | list):
        return {word for _, child in _children((), value) for word in _words(child)}
    return {str(value)}


def _children(path: Path, value: Any) -> list[tuple[Path, Any]]:
    if isinstance(value, dict):
        return [((*path, key), child) for key, child in value.items()]
    listed = value if isinstance(value, list) else []
    return [((*path, index), child) for index, child in enumerate(listed)]


def _collections(path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict | list):
        yield path, value
        for child in _children(path, value):
            yield from _collections(*child)


def _items(path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
    """The outermost items of lists, at or under this path."""
    if path and isinstance(path[-1], int):
        yield path, value
    else:
        for child in _children(path, value):
            yield from _items(*child)
