"""Joining tables by image name, when each tool wrote the path its own way."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

UNMATCHED = -1
AMBIGUOUS = -2
_Parts = tuple[str, ...]


def path_parts(name: str) -> _Parts:
    text = unicodedata.normalize("NFC", name).replace("\\", "/")
    return tuple(part for part in text.split("/") if part not in ("", ".", ".."))


def _folded(parts: _Parts) -> _Parts:
    return tuple(part.casefold() for part in parts)


def _stem(parts: _Parts) -> _Parts:
    """Without the extension. A number after the last dot, as in 'subject.01', is not one."""
    stem, dot, extension = parts[-1].rpartition(".") if parts else ("", "", "")
    return _folded((*parts[:-1], stem) if dot and extension[:1].isalpha() and len(extension) <= 4 else parts)


def _file_key(name: str) -> str:
    """What any two names that match have in common, and is quick to find: their file's name up to a dot."""
    file = name.replace("\\", "/").rstrip("/.").rpartition("/")[2]
    return unicodedata.normalize("NFC", file).casefold().partition(".")[0]


def match_names(wanted: Sequence[str], offered: Sequence[str]) -> NDArray[np.intp]:
    """The index of each name ``wanted`` among those ``offered``, or a negative code. Neither has repeats.

    Two paths match when they end alike and do not contradict each other, so 's01/a.jpg' matches
    'D:\\data\\s01\\a.jpg' and never 's02/a.jpg'. Letter case, and then the extension, count only if they can.
    """
    exact = {name: index for index, name in enumerate(offered)}
    found = np.array([exact.get(name, UNMATCHED) for name in wanted], dtype=np.intp)
    unmatched = {_file_key(wanted[row]) for row in np.flatnonzero(found < 0).tolist()}
    if not unmatched or unmatched.isdisjoint(map(_file_key, offered)):
        return found
    ours, theirs = list(map(path_parts, wanted)), list(map(path_parts, offered))
    for spell in (tuple, _folded, _stem):
        if (found == UNMATCHED).any():
            _match_endings([spell(parts) for parts in ours], [spell(parts) for parts in theirs], found)
    return found


def _match_endings(ours: Sequence[_Parts], theirs: Sequence[_Parts], found: NDArray[np.intp]) -> None:
    taken = set(found.tolist())
    endings: dict[_Parts, list[int]] = defaultdict(list)
    for index, parts in enumerate(theirs):
        if index not in taken:
            for start in range(len(parts)):
                endings[parts[start:]].append(index)
    our_folders, their_folders = ({part for parts in side for part in parts[:-1]} for side in (ours, theirs))
    # Where each side is one folder, its name may differ. Among several, another name means other pictures.
    flat = all(len({parts[:-1] for parts in side}) == 1 for side in (ours, theirs))
    proposals = {}
    for row in np.flatnonzero(found == UNMATCHED).tolist():
        parts = ours[row]
        shared = next((len(parts) - start for start in range(len(parts)) if parts[start:] in endings), 0)
        if not shared:
            continue
        candidates = endings[parts[-shared:]]
        whole = [index for index in candidates[:100] if len(theirs[index]) == shared]
        if len(candidates) > 1 and len(whole) != 1:
            found[row] = AMBIGUOUS if shared == len(parts) or whole else UNMATCHED
            continue
        index = (whole or candidates)[0]
        if shared < min(len(parts), len(theirs[index])):
            mine, other = parts[-shared - 1], theirs[index][-shared - 1]
            if mine in their_folders or other in our_folders or (shared == 1 and not flat):
                continue
        proposals[row] = (index, shared)
    longest: dict[int, int] = defaultdict(int)
    for index, shared in proposals.values():
        longest[index] = max(longest[index], shared)
    claims = Counter(proposals.values())
    for row, (index, shared) in proposals.items():
        if shared == longest[index]:
            # Two different paths cannot both be the one picture, unless they are spellings of each other.
            rivals = claims[index, shared] > 1 and ours[row] != theirs[index]
            found[row] = AMBIGUOUS if rivals else index
