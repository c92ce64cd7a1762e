"""The workflow's config, one module per section."""
