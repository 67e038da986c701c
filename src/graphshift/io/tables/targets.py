"""Which nodes a cell such as `sgRaf_2`, `raf+mek` or `non-targeting` names."""

import re
from collections.abc import Iterable, Sequence

from graphshift.io.cells import GAPS

_CONTROL = re.compile(
    r"(sg|si|sh)?((neg(ative)?)?(controls?|ctrl|ctl)|wt|wildtype|none|nontarget(ing)?(control)?|"
    r"ntc?|neg|scr|scrambled?|untreated|unperturbed|unstimulated|vehicle|dmso|mock|baseline|"
    r"obs(ervational)?|ref(erence)?|safetargeting)(guide|g)?\d*"
)
# The surest come first, since a label may itself hold the others, as 'CD4+' does.
_SEPARATORS = (r"\s*[,;|]\s*", r"\s*(?:[,;|&/+]|\band\b)\s*", r"[\s_]+")
_HOW = r"(?:knock-?(?:out|down)|crispr[ia]?|(?:si|sh|sg|g)rna|guide|inh[a-z]*|ko|kd|oe|si|sh|sg|do)"
_BEFORE = re.compile(rf"^(?:{_HOW}|Δ)[-_ :(]*|\)$", re.I)
# A guide's number is cut off only after a separator: 'G12' is not the node 'G1'.
_AFTER = re.compile(rf"(?:[-_ .]?{_HOW}\d*)?(?:[-_ .]\d+)?$", re.I)


def is_control(cell: str) -> bool:
    return bool(_CONTROL.fullmatch(re.sub(r"[\W_]", "", cell.lower())))


class Targets:
    """Reads cells against the labels of the nodes."""

    def __init__(self, nodes: Sequence[str]) -> None:
        self.exact = {label: k for k, label in enumerate(nodes)}
        self.folded: dict[str, int | None] = {}
        for label, k in self.exact.items():
            self.folded[label.casefold()] = None if label.casefold() in self.folded else k

    def of(self, cell: str) -> tuple[int, ...] | None:
        """The nodes that a cell names: none for a control, and None if it names anything else."""
        if (node := self._node(cell)) is not None:
            return (node,)
        if is_control(cell) or cell in GAPS:
            return ()
        listed = re.sub(r"""^[\[({]|[\])}]$|['"]""", "", cell) if cell[0] in "[({" else cell
        for parts in (re.split(separator, listed) for separator in _SEPARATORS):
            found = [self._node(p) for p in parts if p and (p in self.exact or not is_control(p))]
            if None not in found:
                return tuple(sorted({k for k in found if k is not None}))
        node = self._node(re.sub(r"[-_.]g\d+$", "", cell))
        return None if node is None else (node,)

    def share(self, values: Iterable[str]) -> float:
        """Of the values that are no controls, the share that name nodes."""
        found = [targets for targets in map(self.of, values) if targets != ()]
        return sum(targets is not None for targets in found) / max(len(found), 1)

    def _node(self, text: str) -> int | None:
        if text in self.exact:
            return self.exact[text]
        bare = _BEFORE.sub("", text)
        for own in (text, bare, _AFTER.sub("", text, count=1), _AFTER.sub("", bare, count=1)):
            if (node := self.exact.get(own, self.folded.get(own.casefold()))) is not None:
                return node
        return None
