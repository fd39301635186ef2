"""Users' text, made safe to show."""

import re

# Controls, direction overrides, and the code points that UTF-8 or XML cannot hold.
_UNSHOWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: object) -> str:
    """Spell out the characters that would act on a terminal or break a file, such as `\\n`."""
    return _UNSHOWABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))
