usage:
  mandatory-flags:
    desc: Install the Python package uptake, in the version that you deploy, in Snakemake's environment first.
    flags:
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
