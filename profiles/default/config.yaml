# Snakemake applies this profile to every run.
scheduler: greedy  # the default scheduler takes longer than a small cell does
rerun-incomplete: true
# Not `code`, which compares the scripts' modification times. Each rule has a hash of its code among its params.
rerun-triggers: [mtime, params, input, software-env]
