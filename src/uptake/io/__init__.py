"""Readers of logs, and writers of logs and result tables."""
