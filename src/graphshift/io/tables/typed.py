"""What typing by hand does to a column of labels."""

import unicodedata
from collections import Counter

import numpy as np

from graphshift.aliases import Indices
from graphshift.io.table import Texts

SLIP = 0.25  # A spelling that is this much rarer is a slip; the genotypes 'AA' and 'Aa' are not.


def misspelt(texts: Texts) -> dict[str, str]:
    """The usual label for each that looks the same, or is rare and differs in case or a stop."""
    counts, slips = Counter(texts), {}
    usual: dict[str, str] = {}
    for text, count in counts.most_common() if 2 * len(counts) <= len(texts) else ():
        label = usual.setdefault(_plain(text).casefold().rstrip(".") or text, text)
        if label != text and (_plain(label) == _plain(text) or count < SLIP * counts[label]):
            slips[text] = label
    return slips


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def merged(texts: Texts) -> Indices | None:
    """If each label is typed once above its rows, as in merged cells: where each row's is."""
    typed = np.flatnonzero(texts != "")
    lengths = np.diff(typed, append=len(texts))
    if len(typed) < 2 or typed[0] or lengths.min() < 2 or len({*texts[typed]}) < len(typed):
        return None
    return np.repeat(typed, lengths)
