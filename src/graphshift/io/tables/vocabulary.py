"""What labs call the columns that are no nodes."""

import re
from typing import Literal

Role = Literal[
    "node", "condition", "target", "run", "time", "batch", "covariate", "group", "id", "unused"
]
Kind = Literal["table", "series", "observations"]
"""What a table of samples was given as."""

_SPELLINGS: dict[Role, str] = {
    "target": "target targets perturbed perturbation pert knockout knockouts ko knockdown kd "
    "intervention interventions intervened manipulated stimulated guide grna sgrna sirna gene",
    "batch": "batch plate lane site lab chip operator cohort library",
    "run": "run subject subj sub participant patient person individual animal mouse rat fly worm "
    "donor session trial trajectory traj episode recording series unit replicate rep repeat well "
    "firm country",
    "condition": "condition cond treatment drug dose compound group environment env regime "
    "context experiment process genotype domain strain tissue line type",
    "time": "t time timestamp timepoint datetime date year quarter month week day hour minute "
    "second years months weeks days hours minutes seconds sec ms frame step timestep tick elapsed "
    "epoch tr scan period visit wave clock",
    "id": "sample row obs observation cell case record barcode unnamed",
}
_ROLES = {word: role for role, words in _SPELLINGS.items() for word in words.split()}
# Any other may also name what is counted, as 'fly' and 'NO' do.
_SURE = re.compile("id|run|subject|participant|session|batch|plate|replicate|condition")
_NUMBERING = {"id", "ids", "idx", "index", "no", "nr", "num", "number", "name", "code", "label"}
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+|\d+")


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def role_by_name(name: str, strictly: bool = False) -> Role | None:
    """The role that a header suggests. `strictly`, no other word may stand beside it.

    So `run_id` is strictly a run, while `run_speed` and the gene `KD1` are not.
    """
    every = words(name)
    own = [word for word in every if word not in _NUMBERING]
    roles = [_ROLES.get(word) for word in own]
    if not own or name == "Unnamed: 0":
        return "id"
    if all(roles) or (any(roles) and not strictly):
        return next(role for role in _SPELLINGS if role in roles)
    return "id" if every[-1] == "id" else None


def is_sure(name: str) -> bool:
    """Whether whole numbers under this header are labels, however they are spread."""
    return any(map(_SURE.fullmatch, words(name)))
