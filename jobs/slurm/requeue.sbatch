#!/usr/bin/env bash
# A job that may outlast its time limit. Five minutes before it, fanin saves its work; the job then goes back
# into the queue, and resumes. The arguments are those of `fanin`; site.sh has the cluster's details.
#   sbatch requeue.sbatch groupby 'data/*.csv' --by region --agg sum:price -o totals.csv
#SBATCH --job-name=fanin-requeue
#SBATCH --ntasks=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=60
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

checkpoint=$PWD/checkpoint-$SLURM_JOB_ID # Every node must see it.
most_restarts=20
saved=75 # fanin's status when it has saved its work and stopped.

export FANIN_SCRATCH=${FANIN_SCRATCH:-${SLURM_TMPDIR:-}}
status=0
srun --mpi="${SLURM_MPI_TYPE:-pmix}" fanin "$@" --checkpoint "$checkpoint" || status=$?

if ((status == 0)); then
  rm -rf "$checkpoint"
elif ((status == saved && ${SLURM_RESTART_COUNT:-0} < most_restarts)); then
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
