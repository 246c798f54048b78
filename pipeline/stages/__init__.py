"""The tasks of the graph: each reads the store, calls a stage of `mvsum.tasks` and writes the store."""
