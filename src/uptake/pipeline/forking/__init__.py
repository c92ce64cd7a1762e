"""Warm jobs: each is forked from a server process that has its modules imported and its kernels loaded.

`multiprocessing`'s own fork server takes a fixed list of modules at its start. This one also loads what earlier jobs
turned out to need, and has no address: its only connection is a socket pair that it inherits from Snakemake.
"""
