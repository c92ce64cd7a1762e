"""One module per family of formats. Each calls `registry.register_reader`, and is found without being listed."""
