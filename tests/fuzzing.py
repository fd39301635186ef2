"""Seeded damage to files, for the tests of every parser."""

import copy

_TELLING_BYTES = [
    *(bytes([byte]) for byte in b'\0\n\r\t ,;|"#-.09{}[]\xff'),
    *(b"", b"\xef\xbb\xbf", b"1e999", b"-1", b"9" * 30, b"NaN", b"null", "٣".encode()),
]
_TELLING_VALUES = [None, True, -1, 0, 2, 0.5, 10**30, 1e308, "", "x", [], [[]], {}, [1, [2]]]


def damaged_bytes(content, rng):
    """`content` after one to four random edits; `rng` is a `random.Random`."""
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(content))
        end = start + rng.choice([0, 1, 1, 2, 8, 40])
        lines = content.splitlines(keepends=True) or [b""]
        content = rng.choice(
            [
                content[:start] + rng.choice(_TELLING_BYTES) + content[end:],
                content[:start] + rng.choice(_TELLING_BYTES) + content[end:],
                content[:start] + rng.randbytes(end - start) + content[end:],
                content[:end] + content[start:],
                content[:start],
                b"".join(rng.choices(lines, k=rng.randint(1, len(lines)))),
            ]
        )
    return content


def damaged_json(document, rng):
    """A copy of `document` with one entry, at any depth, removed or replaced."""
    document = parent = copy.deepcopy(document)
    while True:
        at = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[at], dict | list) and parent[at] and rng.random() < 0.7):
            break
        parent = parent[at]
    if rng.random() < 0.2:
        del parent[at]
    else:
        parent[at] = rng.choice(_TELLING_VALUES)
    return document
