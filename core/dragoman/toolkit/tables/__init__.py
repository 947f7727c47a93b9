"""Says once how a format spells its blocks and plain messages, for reading and writing alike.

A `Table` has a row for each kind of object. A row is compiled into a function when it is first
used, as attrs compiles `__init__`.
"""
