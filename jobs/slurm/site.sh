# shellcheck shell=bash
# Your cluster's details. Edit them here, and source this file before sbatch or fanin-experiment:
# sbatch reads the SBATCH_ variables, and hands the whole environment to the job.

# export SBATCH_ACCOUNT=my-project
# export SBATCH_PARTITION=compute
# module load gcc openmpi hdf5 boost

export PATH="$HOME/.local/bin:$PATH"  # Where fanin is installed.
export SLURM_MPI_TYPE=pmix            # One of `srun --mpi=list`; pmi2 for MPICH.

# A folder on each node's own disk. Without it, spills go to the job's SLURM_TMPDIR or TMPDIR.
# export FANIN_SCRATCH=/local/scratch
