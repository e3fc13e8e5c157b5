"""Text in; markers and claims out. Nothing here does I/O.

- `reading` takes a text apart, with `layout`, `markdown_layout`, `json_data`, `thinking`, `literals`,
  `markers` and `references`. Everything else starts from a `Reading`, so all agree on what is a marker.
- `resolve` makes the citations, with `annotations`, `claims` and `sentences`; `uncited` finds what has none.
- `renumbering` and `dropping` rewrite an answer, with `places`, `edits` and `erasing`.
- `urls` tells which addresses name the same page.
"""
