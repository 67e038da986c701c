"""Files to moments, and results to files: the same for uploads, the command line and Python."""

from graphshift.io.exports import MEDIA_TYPES, export
from graphshift.io.graphs import read_graph
from graphshift.io.names import Pairing, pair_files
from graphshift.io.reader import read_input_covariances, read_problem
from graphshift.io.request import read_json, read_options, read_parts
from graphshift.io.source import Upload

__all__ = [
    "MEDIA_TYPES",
    "Pairing",
    "Upload",
    "export",
    "pair_files",
    "read_graph",
    "read_input_covariances",
    "read_json",
    "read_options",
    "read_parts",
    "read_problem",
]
