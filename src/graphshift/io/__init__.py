"""Files to moments, and results to files: the same for uploads, the command line and Python."""

from graphshift.io.exports import MEDIA_TYPES, export
from graphshift.io.lists import read_graph, read_known_edges
from graphshift.io.names import Pairing, pair_files
from graphshift.io.options import read_model, read_options
from graphshift.io.reader import preview_columns, read_input_covariances, read_problem
from graphshift.io.request import read_arguments, read_json, read_parts
from graphshift.io.source import Upload
from graphshift.io.tables.vocabulary import Kind, Role

__all__ = [
    "MEDIA_TYPES",
    "Kind",
    "Pairing",
    "Role",
    "Upload",
    "export",
    "pair_files",
    "preview_columns",
    "read_arguments",
    "read_graph",
    "read_input_covariances",
    "read_json",
    "read_known_edges",
    "read_model",
    "read_options",
    "read_parts",
    "read_problem",
]
