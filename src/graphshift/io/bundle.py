"""A whole problem in one file."""

from graphshift.io.source import open_file
from graphshift.io.wire import load_problem


def read_bundle(source, files):
    return load_problem(open_file(source, files).rewound().read())
