"""From the cells of a plain table to ballots: `wide` or `long`.

Start with `plain`, which tells them apart. Each takes the likeliest reading, and leaves it to
`checks` to question the outcome.
"""
