"""A hash of a job's params and of those of all upstream jobs, which each rule gets as a param.

Snakemake alone misses two changes. It deletes the output of a failed or interrupted job and forgets why that job had to
run, so the downstream results count as up to date. And it compares params as an unordered set, so it overlooks two
params that exchange their values.
"""

import hashlib
import json
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

from snakemake.iocontainers import Wildcards

PARAM_NAME = "lineage"


def add_lineage(rules: Iterable[Any], producers: list[Any]) -> None:
    """Add the param to `rules`. Upstream jobs count if their rule is among `producers`."""

    @cache
    def hash_producer(path: str) -> str:
        for rule in producers:
            for output in rule.output:
                if match := output.match(path):
                    return hash_job(rule, frozenset(match.groupdict().items()))
        return path

    @cache
    def hash_job(rule: Any, wildcard_items: frozenset[tuple[str, str]]) -> str:
        wildcards = Wildcards(fromdict=dict(wildcard_items))
        params = {
            name: value(wildcards) if callable(value) else value
            for name, value in rule.params.items()
            if name != PARAM_NAME
        }
        upstream = [hash_producer(str(path)) for path in rule.expand_input(dict(wildcard_items))[0]]
        return hashlib.sha256(json.dumps([params, upstream], sort_keys=True, default=str).encode()).hexdigest()[:16]

    def get_lineage(rule: Any, wildcards: Wildcards) -> str:
        return hash_job(rule, frozenset(wildcards.items()))

    for rule in rules:
        rule.set_params(**{PARAM_NAME: partial(get_lineage, rule)})
