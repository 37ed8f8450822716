#!/bin/bash
# A study in shares, each of which is one task of a job array:
#
#   sbatch sweep.sbatch study.yaml --data photos/ --out ablation
#
# All shares write into one folder, whose file system must support locks. The tables are whole once
# the last has ended. Submit it again to go on with whatever was stopped or has failed.
# The array must have no gaps.
#SBATCH --array=1-8
#SBATCH --gpus=1
#SBATCH --cpus-per-task=8
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --signal=TERM@120
set -euo pipefail

share=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))

srun frame sweep "$@" --shard "$share/$SLURM_ARRAY_TASK_COUNT"
