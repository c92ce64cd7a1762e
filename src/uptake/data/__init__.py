"""The log as sorted integer arrays, with its ids, timestamps and attributes."""
