PYTHON ?= python3
BAG ?= examples/demo_bag
BIN := .venv/bin
# uv finds or fetches the interpreter that .python-version names. It is installed here if the machine has none.
UV := $(or $(shell command -v uv),.uv/bin/uv)
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --constraints constraints.txt
# Through the environment, so that a path with spaces or quotes stays one word.
export BAG

.PHONY: demo test lint lock uv ros ros-gan ros-venv

demo: .venv/.demo
	$(BIN)/python -m examples.demo "$$BAG"

test: .venv/.test
	$(BIN)/python -m pytest

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Moves every library to its latest release.
lock: | $(UV)
	$(UV) pip compile --quiet pyproject.toml --extra dev --upgrade --no-annotate --no-header \
		--python-version $$(cat .python-version) --output-file constraints.txt

uv: | $(UV)
	@echo $(UV)

# With a sourced ROS 2 distribution. `ros-gan` adds what the augmentor needs, which a robot can do without.
ros-gan: EXTRAS := --extra gan
ros ros-gan:
	rosdep install --from-paths ros2_ws/src --ignore-src -y
	$(MAKE) ros-venv EXTRAS='$(EXTRAS)'
	cd ros2_ws && .venv/bin/python -m colcon build
	cd ros2_ws && . install/setup.sh && .venv/bin/python -m depth_ped_detector compile

# The distribution's NumPy, OpenCV, SciPy and setuptools stay: its cv_bridge and colcon were built for them.
ros-venv: | $(UV)
	$(PYTHON) -m venv --system-site-packages --without-pip ros2_ws/.venv
	touch ros2_ws/.venv/COLCON_IGNORE
	$(PYTHON) -c 'import numpy; print(f"numpy=={numpy.__version__}")' > ros2_ws/.venv/system.txt
	$(UV) pip compile --quiet pyproject.toml $(EXTRAS) --python ros2_ws/.venv/bin/python \
		--constraints ros2_ws/.venv/system.txt --output-file ros2_ws/.venv/added.txt \
		$(addprefix --no-emit-package ,numpy opencv-python-headless scipy setuptools)
	$(UV) pip install --quiet --python ros2_ws/.venv/bin/python --no-deps --requirements ros2_ws/.venv/added.txt

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet uv

.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed .venv

.venv/.demo: pyproject.toml constraints.txt .venv/pyvenv.cfg | $(UV)
	$(INSTALL) --editable '.[ros]'
	touch $@

.venv/.test: pyproject.toml constraints.txt .venv/pyvenv.cfg | $(UV)
	$(INSTALL) --editable '.[dev]'
	touch $@
