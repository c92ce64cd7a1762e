"""The names of the Louvain back ends, importable without the back ends."""

LOUVAIN_BACKENDS = ("auto", "networkit", "python-louvain")
