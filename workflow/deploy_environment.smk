# Has Snakemake deploy one model's conda file, and notes the folder. It runs before the main
# workflow, because the versions that conda picks are part of the model's fingerprint.
import os


rule deploy_environment:
    output:
        os.environ["FOLDWISE_NOTE"],
    conda:
        os.environ["FOLDWISE_CONDA_FILE"]
    shell:
        "(echo %CONDA_PREFIX%) > {output}"
        if os.name == "nt"
        else 'echo "$CONDA_PREFIX" > {output:q}'
