"""From an app's Python types to its contract, at start-up. `build` is the way in.

`shapes` reads each type's schema, `fields` lists its fields, and `layout` names and numbers them.
"""
