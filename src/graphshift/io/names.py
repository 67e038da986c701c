"""Which field of which process a file, a sheet or a variable is, judged by its name."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from graphshift.errors import InvalidInputError
from graphshift.io.messages import quote

# Each spelling is its words joined by '_'.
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
    "filter_error": "filter_error filter_errors h_error h_errors",
    "series": "series timeseries time_series",
    "options": "options",
}
_FIELDS = {
    tuple(spelling.split("_")): name
    for name, spellings in _SPELLINGS.items()
    for spelling in spellings.split()
}
SINGLE_FIELDS = ("nodes", "filter", "filter_error", "options", "table")
_SETTINGS, _OUTPUTS = {"nodes", "options"}, {"observations", "output_covariance"}
_MATRICES = {"input_covariance", "output_covariance", "filter"}
_SUFFIXES = re.compile(
    r"(\.(csv|tsv|tab|txt|dat|data|asc|prn|npy|npz|mat|h5ad|xls[xmb]?|ods|parquet|pq|json|gz|zip))+$",
    re.I,
)
# The answer that `graphshift simulate` sets apart, and what else lies beside the tables.
_ASIDE = re.compile(
    r"(^|[/\\])(truth[/\\]|(readme|licen[cs]e|notes?)[^/\\]*$)|(^|[\W_])edges\.\w+$", re.I
)
_PUSHED = re.compile(r"knock|perturb|crispr|screen|wild.?type|(^|[\W_])k[od]($|[\W_])", re.I)
_ABOUT = re.compile(r"meta(data)?|annotations?|codebook|stations|locations|coordinates", re.I)
_BUNDLE = re.compile(r"(?<!table)\.(npz|mat|xls[xmb]?|ods|zip)(\.gz)?$", re.I)
_WORDS = re.compile(r"[A-Z]?[a-z]+|\d+(?:[.,]\d+)?|[^\W\d_]+|\+")

Key = tuple[str, ...]


@dataclass
class Pairing:
    """Names, sorted into the fields of a problem."""

    processes: list[dict[str, str]] = field(default_factory=list)
    """For each process, in the natural order of the names, the name of each field."""
    labels: list[str] = field(default_factory=list)
    """For each process, what its names say beside their fields, unless that is a number."""
    series: list[str] = field(default_factory=list)
    """One for each run, if there are several."""
    single: dict[str, str] = field(default_factory=dict)
    """The name of each of `SINGLE_FIELDS`, and of a lone series."""
    unknown: list[str] = field(default_factory=list)
    """The names that tell no field."""

    def resolved(self, sources: Mapping[str, Any]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """The fields of each process, and the other fields, with a source in place of each name."""
        processes = [
            {kind: sources[name] for kind, name in process.items()}
            | ({"label": label} if label else {})
            for process, label in zip(self.processes, self.labels, strict=True)
        ]
        single = {kind: sources[name] for kind, name in self.single.items()}
        runs = [sources[name] for name in self.series]
        return processes, single | ({"series": runs} if runs else {})


class Reading(NamedTuple):
    """One way to split a name into the words of a field, and the rest."""

    field: str
    folder: str
    rest: str
    spelling: Key = ()
    start: int = 0


def field_of(name: str) -> str | None:
    """The field that a name tells, taken alone."""
    return next((reading.field for reading in _readings(name)), None)


def pair_files(names: Iterable[str]) -> Pairing:
    """Sort names such as `y1.csv` and `cx1.csv`, or `rest/observations.csv`, into processes.

    Two names belong to one process when they differ only in the words that tell their fields. A
    name with no other words, such as `samples.txt`, serves every process. A lone table of samples
    is the `table`. If no name tells any data, each table is the observations of a process.
    """
    names = list(names)
    kept = [name for name in names if not _ASIDE.search(name)]
    kept = [name for name in kept if not _ABOUT.fullmatch(_split(name)[1])] or kept
    told = _likeliest({name: _readings(name) for name in kept})
    pairing = Pairing(unknown=[name for name in names if name not in told])
    # With a folder for each field, the folders do not tell the process. Spelling is forgiven, as in
    # 'Run 1' and 'run_01', unless it is all that tells two processes apart, as in 'CD4' and 'CD4-'.
    for is_exact, by_folder in product((False, True), repeat=2):
        keys = {
            name: (r.folder * by_folder, *((r.rest,) if is_exact and r.rest else _words(r.rest)))
            for name, r in told.items()
        }
        if len({(told[name].field, key) for name, key in keys.items()}) == len(told):
            break
    groups: dict[Key, dict[str, str]] = {}
    runs: dict[Key, dict[str, str]] = {}
    for name in sorted(told, key=lambda name: _natural_order(keys[name])):
        kind = told[name].field
        own = runs if kind == "series" else groups
        group = pairing.single if kind in SINGLE_FIELDS else own.setdefault(keys[name], {})
        if group.setdefault(kind, name) != name:
            raise InvalidInputError(
                f"{quote(group[kind])} and {quote(name)} are both named as the same {kind}. "
                "Rename one, or leave it out."
            )
    is_shared = len(groups) > 1 and not groups.get(("",), {}).keys() & _OUTPUTS
    shared = groups.pop(("",), {}) if is_shared else {}
    pairing.series = [run["series"] for run in runs.values()]
    if len(runs) == 1:
        pairing.single["series"] = pairing.series.pop()
    for (folder, *_), group in groups.items():
        reading = told[next(iter(group.values()))]
        label = f"{folder}/{reading.rest}".strip("/") if reading.spelling else ""
        pairing.processes.append(shared | group)
        pairing.labels.append("" if label.isdigit() else label)
    return pairing


def _likeliest(found: dict[str, list[Reading]]) -> dict[str, Reading]:
    """The reading of each name that fits the others: `y_no_stimulus` has `cx_no_stimulus`."""
    every = [reading for readings in found.values() for reading in readings]
    partners = Counter(rest for _, rest in {(r.field, _words(r.rest)) for r in every})
    usage = Counter(reading.spelling for reading in every)

    def fit(r: Reading) -> tuple[int, ...]:
        is_paired = partners[_words(r.rest)] > 1
        is_usual = r.field in _OUTPUTS or r.field == "input_covariance"
        return is_paired, r.field in _SETTINGS, usage[r.spelling], is_usual, not r.start

    told = {name: max(readings, key=fit) for name, readings in found.items() if readings}
    tables = [name for name in found if name not in told or told[name].field not in _SETTINGS]
    fields = {told[name].field for name in tables if name in told}
    if len(tables) == 1 and not _BUNDLE.search(tables[0]) and not fields & {*_MATRICES, "series"}:
        return told | {tables[0]: Reading("table", "", "")}
    if fields == {"series"}:  # What else lies beside it is more often about its nodes.
        tables = [name for name in tables if name not in told and _PUSHED.search(_split(name)[1])]
        return told | {name: Reading("observations", *_split(name)) for name in tables}
    is_planned = "input_covariance" in fields and len(told) == len(found)
    if is_planned or fields & {*_OUTPUTS, "filter", "series", "table"}:
        return told
    return told | {name: Reading("observations", *_split(name)) for name in tables}


def _readings(name: str) -> list[Reading]:
    """Those with the longest spelling first."""
    folder, stem = _split(name)
    if stem.lower() == "table":
        return [Reading("table", folder, "")]
    spans, words = [match.span() for match in _WORDS.finditer(stem)], _words(stem)
    found, start = [], 0
    while start < len(words):
        spellings = [own for own in _FIELDS if words[start : start + len(own)] == own]
        spelling = max(spellings, key=len, default=())
        before, after = stem[: spans[start][0]], stem[spans[start + len(spelling) - 1][1] :]
        # 'p38' is a protein, 'P1' a patient and '24h' a time.
        is_hour = spelling == ("h",) and before[-1:].isdigit()
        if spelling and not is_hour and not (spelling == ("p",) and len(words) > 1):
            rest = before + re.sub("^[-_. ]", "", after) if after else re.sub("[-_. ]$", "", before)
            found.append(Reading(_FIELDS[spelling], folder, rest, spelling, start))
        start += len(spelling) or 1
    return sorted(found, key=lambda r: (-len(r.spelling), -len("".join(r.spelling))))


def _split(name: str) -> tuple[str, str]:
    folder, _, file = name.replace("\\", "/").rpartition("/")
    return folder, _SUFFIXES.sub("", file)


def has_table_suffix(name: str) -> bool:
    """Whether a file in a folder is worth reading; of JSON files, only those named for a field."""
    return bool(_SUFFIXES.search(name) and (field_of(name) or not name.endswith(".json")))


def _natural_order(key: Key) -> list[tuple[float, str]]:
    """A sort key under which 2 comes before 10."""
    words = (word for text in key for word in _words(text))
    return [(float(w.replace(",", ".")) if w[0].isdecimal() else -1, w) for w in words]


def _words(text: str) -> Key:
    return tuple(re.sub(r"^0+(?=\d)", "", word.lower()) for word in _WORDS.findall(text))
