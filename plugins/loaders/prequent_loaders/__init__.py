"""The built-in loader: from a file or a frame to series on a clock.

`table.py` calls the folders in turn: `columns`, `records`, `clock` and `panel`. All use `cells`.
"""
