# foldwise run CONFIG --profile slurm [--account A] [--partition P] [--jobs N]
executor: slurm
jobs: 50 # the most jobs that are submitted at a time
latency-wait: 60 # a shared file system can be slow to show a job's files
slurm-init-seconds-before-status-checks: 2
seconds-between-status-checks: 2
