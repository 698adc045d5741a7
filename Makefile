PYTHON ?= python3
BAG ?= examples/demo_bag
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
ROS_INSTALL = ros2_ws/.venv/bin/python -m pip install "numpy==$$($(PYTHON) -c 'import numpy; print(numpy.__version__)')"
# Through the environment, so that a path with spaces or quotes stays one word.
export BAG

.PHONY: demo test lint ros ros-gan

demo: .venv/.demo
	$(BIN)/python examples/demo.py "$$BAG"

test: .venv/.test
	$(BIN)/python -m pytest

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# With a sourced ROS 2 distribution. The pins keep its NumPy, which its cv_bridge was built for.
ros:
	rosdep install --from-paths ros2_ws/src --ignore-src -y
	$(PYTHON) -m venv --system-site-packages ros2_ws/.venv
	touch ros2_ws/.venv/COLCON_IGNORE
	$(ROS_INSTALL) 'numba!=0.58.0' rich 'rosbags>=0.11,<0.12' 'typer>=0.16'
	cd ros2_ws && .venv/bin/python -m colcon build

# Also what the augmentor's node needs, which a robot that only detects can do without.
ros-gan: ros
	$(ROS_INSTALL) 'anny>=0.6.2,<0.7' 'pycocotools>=2.0.8' 'safetensors>=0.4' 'torch>=2.4' 'transformers>=5'

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml | $(BIN)/python
	$(INSTALL) -e '.[ros]'
	touch $@

# PyPI's torch brings gigabytes of CUDA, so a CPU build comes first where the index has one.
.venv/.test: pyproject.toml | $(BIN)/python
	$(BIN)/python -c 'import torch' 2>/dev/null || $(INSTALL) 'torch==2.13.0+cpu' 2>/dev/null || echo 'No CPU build of torch in this index: taking the default one.'
	$(INSTALL) -e '.[ros,train,dev]'
	touch $@
