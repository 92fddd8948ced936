#!/usr/bin/env bash
# Runs a byteglot command that resumes by itself, with the task's number in place of each `{}`.
# Slurm puts a pre-empted task back in the queue; this does the same just before the time limit.
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -u

"${@//'{}'/${SLURM_ARRAY_TASK_ID:-1}}" &
command=$!
# Either signal ends the first wait. The command saves on TERM, and the second wait lets it.
trap 'kill -TERM "$command"' TERM
trap 'kill -TERM "$command"; out_of_time=1' USR1
wait "$command"
wait "$command"
status=$?
if [[ -n ${out_of_time:-} && $status != 0 ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
