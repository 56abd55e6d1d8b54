#!/usr/bin/env bash
# A group-by. The arguments are those of `fanin groupby`; site.sh has the cluster's details.
#   sbatch groupby.sbatch 'data/*.csv' --by region --agg sum:price -o totals.csv
#SBATCH --job-name=fanin-groupby
#SBATCH --ntasks=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=30
set -euo pipefail

# Each rank takes its memory limit from the allocation. Spill files vanish however the job ends.
export FANIN_SCRATCH=${FANIN_SCRATCH:-${SLURM_TMPDIR:-}}
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit fanin groupby "$@"
