"""A check for schemathesis, which loads this file as a hook."""

import schemathesis


@schemathesis.check
def errors_are_short(ctx, response, case):
    assert response.status_code < 400 or len(response.content) < 10_000
