CORES ?= all
PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: demo test test-slurm test-wheel lint bench docs schema

demo: .venv/ready
	snakemake --cores $(CORES)

test: .venv/ready
	pytest -n auto --maxprocesses 4 --dist loadfile -m "not wheel and not slurm"

test-wheel: .venv/ready
	pytest -m wheel

test-slurm: .venv/ready
	tests/pipeline/with_slurm.sh pytest -m slurm

lint: .venv/ready
	ruff check
	ruff format --check
	mypy
	lint-imports --no-logo
	snakefmt --check Snakefile workflow
	snakemake --lint

bench: .venv/ready
	python -m benchmarks

docs: .venv/ready
	python docs/generate_api.py > docs/api.md

schema: .venv/ready
	python -c "from uptake.pipeline.config.root import generate_schema; print(generate_schema())" > workflow/config.schema.json

.venv/ready: envs/requirements.txt pyproject.toml
	test -e .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --requirement envs/requirements.txt
	.venv/bin/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	.venv/bin/python -m compileall -q src
	touch $@
