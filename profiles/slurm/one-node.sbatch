#!/usr/bin/env bash
# The whole workflow in one allocation: sbatch --mem=32G profiles/slurm/one-node.sbatch [Snakemake's flags]
# Submit it from the workflow's directory, with the environment that holds uptake active.
# It requests no memory itself, since sbatch would then reject one of --mem and --mem-per-cpu on its command line.
#SBATCH --job-name=uptake
#SBATCH --cpus-per-task=16
#SBATCH --time=4:00:00

# SLURM sets the first variable for --mem and the second for --mem-per-cpu. 0 stands for all of the node's memory.
memory_mb=${SLURM_MEM_PER_NODE:-$((SLURM_CPUS_PER_TASK * ${SLURM_MEM_PER_CPU:-0}))}
resources=()
if ((memory_mb > 0)); then
    resources=(--resources "mem_mb=$memory_mb")
fi
exec snakemake "${resources[@]}" --cores "$SLURM_CPUS_PER_TASK" "$@"
