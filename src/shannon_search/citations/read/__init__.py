"""Text in; markers and claims out.

`reading` takes a text apart. Everything else starts from its `Reading`, so all agree on what is a marker.
`resolve` makes the citations. `stream` finds the markers of a text while it arrives.
"""
