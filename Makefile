SHELL := bash
IN_VENV := source .venv/setup.bash &&

.PHONY: setup demo test lint bench setup-all

setup:
	@tools/setup.sh

setup-all:
	@tools/setup.sh litert train dev

# SOURCE is a camera index, a device, a video file or a URL.
demo: setup
	@$(IN_VENV) OPENBLAS_NUM_THREADS=1 exec python -m emc_gaze_ros.demo $${SOURCE:+"$$SOURCE"}

lint: setup-all
	$(IN_VENV) ruff check . && ruff format --check . && mypy

test: lint
	$(IN_VENV) tools/isolated.sh python -m pytest

bench: setup-all
	$(IN_VENV) python -m tools.bench
