SHELL := bash
IN_VENV := source .venv/setup.bash &&
PYTEST := $(IN_VENV) OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 tools/isolated.sh python -m pytest
GRAPH_TESTS := test/ros test/web

NODE_PACKAGES := web/node_modules/.package-lock.json
# Without npm, the tests and the benchmark leave the browser tracker out, and say so.
NODE_PACKAGES_IF_NPM := $(if $(shell command -v npm),$(NODE_PACKAGES))

.PHONY: setup demo web test test-library test-graph lint bench setup-all

setup:
	@tools/setup.sh

setup-all:
	@tools/setup.sh litert train dev

# SOURCE is a camera index, a device, a video file or a URL.
demo: setup
	@$(IN_VENV) OPENBLAS_NUM_THREADS=1 exec python -m emc_gaze_ros.demo $${SOURCE:+"$$SOURCE"}

$(NODE_PACKAGES): web/package-lock.json
	@command -v npm >/dev/null || { echo "This needs Node.js 18 or later, with npm." >&2; exit 1; }
	cd web && npm ci

# FROM names a folder with face_landmarker.task, in place of its download. MODEL adds the folder of an exported model.
web: $(NODE_PACKAGES)
	@tools/setup.sh --no-ros
	@.venv/bin/python -m tools.web $${FROM:+--from "$$FROM"} $${MODEL:+--model "$$MODEL"}

lint: setup-all
	$(IN_VENV) ruff check . && ruff format --check . && mypy

# Two halves run side by side, each on one core. All that speaks ROS is in one of them.
test: setup-all $(NODE_PACKAGES_IF_NPM)
	@$(MAKE) --no-print-directory --jobs=2 --keep-going --output-sync test-library test-graph

test-library:
	$(PYTEST) test $(addprefix --ignore=,$(GRAPH_TESTS))

test-graph: lint
	$(PYTEST) $(GRAPH_TESTS)

bench: setup-all $(NODE_PACKAGES_IF_NPM)
	$(IN_VENV) python -m tools.bench
