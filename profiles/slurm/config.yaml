# snakemake --profile profiles/slurm. docs/cluster.md says what to change for your cluster.
executor: slurm
jobs: 100
retries: 2  # memory and runtime double each time
latency-wait: 60
slurm-init-seconds-before-status-checks: 10

# A cell takes seconds, so many share one SLURM job.
groups:
  measure: cells
  score: cells
  imbalance: ratios
group-components:
  cells: 25
  ratios: 9

# The members of a group run in turn. Without a resource that only one of them can hold, Snakemake would ask for a CPU
# for each, and for the runtime of one.
resources:
  slot: 1
set-resource-scopes:
  slot: local
default-resources:
  slot: 1
  # slurm_account: your_account
  # slurm_partition: your_partition
