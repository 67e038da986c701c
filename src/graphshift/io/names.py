"""Which field of which process a file, a sheet or a variable is, judged by its name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from graphshift.errors import InvalidInputError
from graphshift.io.messages import quote

# Each spelling is its words joined by '_'. The longest spelling in a name wins.
_SPELLINGS = {
    "observations": "observations observation obs outputs output responses response y",
    "output_covariance": "output_covariance output_covariances output_cov cov_y covy c_y cy",
    "samples": "samples n_samples p",
    "input_covariance": "input_covariance input_covariances input_cov input_variances "
    "input_variance stimulus_covariance stimulus_cov stim_cov cov_x covx c_x cx",
    "input_samples": "input_samples",
    "input_mean": "input_mean input_means mean_x mu_x mux",
    "output_mean": "output_mean output_means mean_y mu_y muy",
    "inputs": "inputs input stimuli stimulus x",
    "nodes": "nodes labels names",
    "filter": "filter h",
    "series": "series timeseries time_series",
    "options": "options",
}
_FIELDS = sorted(
    (
        (tuple(s.split("_")), name)
        for name, spellings in _SPELLINGS.items()
        for s in spellings.split()
    ),
    key=lambda entry: (-len(entry[0]), -len("".join(entry[0]))),
)
SINGLE_FIELDS = ("nodes", "filter", "series", "options")
_SUFFIXES = re.compile(r"(\.(csv|tsv|txt|dat|npy|npz|mat|xlsx|xls|parquet|json|gz|zip))+$", re.I)
# The answer that `graphshift simulate` sets apart, and what else lies beside the tables.
_ASIDE = re.compile(
    r"(^|[/\\])(truth[/\\]|(readme|licen[cs]e|notes?)[^/\\]*$)|(^|[\W_])edges\.\w+$", re.I
)
_WORDS = re.compile(r"[A-Z]?[a-z]+|\d+|[^\W\d_]+")

Key = tuple[str, ...]


@dataclass
class Pairing:
    """Names, sorted into the fields of a problem."""

    processes: list[dict[str, str]] = field(default_factory=list)
    """For each process, in the natural order of the names, the name of each field."""
    single: dict[str, str] = field(default_factory=dict)
    """The names of `nodes`, `filter`, `series` and `options`."""
    unknown: list[str] = field(default_factory=list)
    """The names that tell no field."""


def field_of(name: str) -> tuple[str, Key] | None:
    """The field that a name tells, and its other words, which tell the process."""
    path = PurePosixPath(name.replace("\\", "/"))
    words = _words(_SUFFIXES.sub("", path.name))
    for spelling, found in _FIELDS:
        for start in range(len(words)):
            if words[start : start + len(spelling)] == spelling:
                others = (*words[:start], *words[start + len(spelling) :])
                if not (spelling == ("p",) and others):  # 'p38' is a protein, 'P1' a patient.
                    return found, (*_words(str(path.parent)), "/", *others)
    return None


def pair_files(names: Iterable[str]) -> Pairing:
    """Sort names such as `y1.csv` and `cx1.csv`, or `rest/observations.csv`, into processes.

    Two names belong to one process when they differ only in the words that tell their fields. A
    name with no other words, such as `samples.txt`, serves every process. If no name tells any
    data, each table is the observations of a process.
    """
    found = {name: None if _ASIDE.search(name) else field_of(name) for name in names}
    told = {name: match for name, match in found.items() if match}
    if all(kind in ("nodes", "options") for kind, _ in told.values()):
        tables = (name for name in found if name not in told and not _ASIDE.search(name))
        told |= {name: ("observations", ("/", *_words(name))) for name in tables}
    pairing = Pairing(unknown=[name for name in found if name not in told])
    # With a folder for each field, the folders do not tell the process.
    own_words = {name: (kind, key[key.index("/") :]) for name, (kind, key) in told.items()}
    if len(set(own_words.values())) == len(told):
        told = own_words
    groups: dict[Key, dict[str, str]] = {}
    for name, (kind, key) in told.items():
        group = pairing.single if kind in SINGLE_FIELDS else groups.setdefault(key, {})
        if kind in group:
            raise InvalidInputError(
                f"{quote(group[kind])} and {quote(name)} are both named as the same {kind}. "
                "Rename one, or leave it out."
            )
        group[kind] = name
    shared = groups.get(("/",), {})
    if len(groups) > 1 and not shared.keys() & {"observations", "output_covariance"}:
        groups = {key: shared | group for key, group in groups.items() if group is not shared}
    pairing.processes = [groups[key] for key in sorted(groups, key=natural_order)]
    return pairing


def has_table_suffix(name: str) -> bool:
    """Whether a file in a folder is worth reading; of JSON files, only those named for a field."""
    return bool(_SUFFIXES.search(name) and (field_of(name) or not name.endswith(".json")))


def natural_order(words: Iterable[str]) -> list[tuple[int, str]]:
    """A sort key under which 2 comes before 10."""
    return [(len(w) if w.isdigit() else 0, w) for text in words for w in _words(text)]


def _words(text: str) -> Key:
    return tuple(word.lower().lstrip("0") or "0" for word in _WORDS.findall(text))
