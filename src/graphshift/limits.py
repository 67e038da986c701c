"""The stated limits on input. Past one, the answer is a `TooLargeError`."""

MAX_UPLOAD_BYTES = 16 * 2**30  # Tables stream, so only the disk that spools them bounds this.
MAX_JSON_BYTES = 128 * 2**20  # JSON is parsed whole, into about five times its size.
MAX_JSON_DEPTH = 8  # A request nests five deep.
MAX_NODES = 3_000  # Time grows as N^3: so many take minutes.
MAX_PROCESSES = 10_000  # Conditions: a screen of 3,000 genes with three guides for each.
MAX_ORDER = 4  # Past this, powers of S are too alike for the data to tell apart.
MAX_LAG = 200  # Steps. Slower effects call for a coarser series.
MAX_LABEL_LENGTH = 200  # Longer text is a sentence in the wrong cell.
MAX_LINE_LENGTH = 32 * 2**20  # A row of over a million samples, in a table of nodes by samples.
MAX_MEMBERS = 2_000  # Files, sheets or variables in a bundle: every field of every process.
MAX_HELD_CELLS = 50_000_000  # 400 MB: a table that cannot stream, and processes x N x N.
KEPT_CELLS = 2**23  # 64 MB: the numbers of a dataset that are kept as rows, beside the moments.
MAX_WORKBOOK_BYTES = 2**30  # A workbook or a MAT file is unpacked whole, in memory.

MAX_EXPANSION = 50  # Measurements compress up to about 10 times, and a bomb about 1,000 times.
FREE_UNPACKED_BYTES = 256 * 2**20  # Sparse matrices compress like bombs, but stay below this.
LEAST_UNPACKED_BYTES = 16 * 2**20  # However many files share that, each may hold 1,000 x 1,000.


def max_unpacked_bytes(packed: int, files: int = 1) -> int:
    """How large a compressed file of `packed` bytes may become, as one of so many files."""
    free = max(FREE_UNPACKED_BYTES // files, LEAST_UNPACKED_BYTES)
    return min(max(free, MAX_EXPANSION * packed), MAX_UPLOAD_BYTES)
