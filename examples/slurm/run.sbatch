#!/bin/bash
# One run on several machines, which must all see the run's folder and the data:
#
#   sbatch run.sbatch adafreq --profile paper --data photos/ --out my-run
#
# Submit it from the environment in which frame is installed. Set the lines below for your cluster.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=32
#SBATCH --time=12:00:00
#SBATCH --requeue
# SIGTERM comes two minutes before the limit, and the run saves. Submit it again to go on.
#SBATCH --signal=TERM@120
set -euo pipefail

first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
port=${FRAME_PORT:-$((20000 + SLURM_JOB_ID % 10000))}

srun torchrun --nnodes "$SLURM_JOB_NUM_NODES" --nproc-per-node "${SLURM_GPUS_ON_NODE:-1}" \
  --rdzv-backend c10d --rdzv-endpoint "$first:$port" --rdzv-id "$SLURM_JOB_ID" \
  -m frame run "$@" --resume
