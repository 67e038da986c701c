"""JSON within the limits."""

import codecs
import re
from typing import Any

import numpy as np
import orjson

from graphshift import limits
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.messages import clip
from graphshift.io.source import Upload

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.S)
_STRING_OR_NAN = re.compile(_STRING.pattern + rb"|NaN|-?Infinity", re.S)
# Python's json module writes these, which JSON lacks. So spelled, an error can name their place.
_AS_JSON = {b"NaN": b"null", b"Infinity": b'"Infinity"', b"-Infinity": b'"-Infinity"'}
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # As signed bytes, 1 and -1.
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def read_document(upload: Upload) -> Any:
    _check_size(upload.size())
    return parse_json(upload.rewound().read())


def parse_json(body: bytes) -> Any:
    _check_size(len(body))
    steps = np.frombuffer(_STRING.sub(b"", body).translate(_STEPS, _NOT_BRACKETS), np.int8)
    if steps.cumsum(dtype=np.int8).max(initial=0) > limits.MAX_JSON_DEPTH:
        raise TooLargeError(f"the JSON nests deeper than the limit of {limits.MAX_JSON_DEPTH}.")
    if b"NaN" in body or b"Infinity" in body:
        body = _STRING_OR_NAN.sub(lambda match: _AS_JSON.get(match[0], match[0]), body)
    try:
        return orjson.loads(body.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise InvalidInputError(f"this is not JSON ({clip(error, 200)}).") from None


def _check_size(size: int) -> None:
    if size > limits.MAX_JSON_BYTES:
        raise TooLargeError(
            f"the JSON is past the limit of {limits.MAX_JSON_BYTES // 2**20} MB. Send the tables "
            "as CSV or npy files."
        )


def is_json(upload: Upload) -> bool:
    start = upload.rewound().read(100).removeprefix(codecs.BOM_UTF8).lstrip()
    return start[:1] in (b"[", b"{") and not start[1:2].isalpha()  # '[Data]' is a title.
