# The jobs' environment under `snakemake --sdm conda`. The versions are those of requirements.txt.
channels: [conda-forge]
dependencies:
  - python=3.15
  - pip
  - pip:
      - filelock==4.7.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - msgspec==0.23.0
      - networkit==11.3
      - networkx==3.7
      - numba==0.68.1
      - numpy==2.5.5
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-louvain==0.16
      - pyyaml==6.0.5
      - rich==15.0.0
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - seaborn==0.13.2
      - snakemake==9.27.2
      - threadpoolctl==3.8.0
      - typer==0.37.1
      - xopen==2.1.0
