# Snakemake applies this profile by itself, since it lies beside the Snakefile.
force-use-threads: true # a rule only hands its job to a worker process
scheduler: greedy # the default solves a linear programme for every job
rerun-triggers: mtime # fingerprints decide what is fitted
rerun-incomplete: true
nolock: true # foldwise has its own lock, which a killed run does not leave behind
