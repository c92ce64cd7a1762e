"""The workflow's config, jobs, resources and launcher."""
