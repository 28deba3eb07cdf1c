"""JSON documents as a careless edit or another program leaves them."""

import math

WRONG = (None, "text", -1, math.nan, 1e300, [], {"key": 1})


def with_each_value_wrong(document):
    """Copies that each differ in one place."""
    if isinstance(document, dict):
        for key, value in document.items():
            yield {other: kept for other, kept in document.items() if other != key}
            yield from (document | {key: wrong} for wrong in (*WRONG, *with_each_value_wrong(value)))
    elif isinstance(document, list) and document:
        yield from ([wrong, *document[1:]] for wrong in (*WRONG, *with_each_value_wrong(document[0])))
