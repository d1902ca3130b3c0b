# Each target installs what it needs first, so any of them works on a fresh machine.

SHELL := bash
BUILD := build/dev
VENV_PYTHON := .venv/bin/python
export PATH := $(shell source tools/common.sh && echo "$$PATH")
# Without bytecode, each of the hundreds of interpreters that tests start compiles NumPy anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help setup build extension test sanitize test-numpy1 demo bench differential compare lint format wheel check-wheel clean
.PHONY: docs gallery
.PHONY: fuzz fuzz-peer fuzz-planted fuzz-readers fuzz-gradients check-ptx compat gpu-bundle
.NOTPARALLEL: # Ninja and pytest use every core already, and installers must not overlap.

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]/ && NF == 2 { printf "make %-12s %s\n", $$1, $$2 }' Makefile

setup: needs-build needs-test needs-lint ## Install the system packages and .venv

build: $(BUILD)/test.stamp ## Build everything, or only TARGETS
	@ninja -C $(BUILD) -j $$(nproc) $(TARGETS)

extension: $(BUILD)/build.stamp ## Build only the Python extension
	@ninja -C $(BUILD) -j $$(nproc) _core

test: build ## Run all tests; ARGS go to pytest
	$(BUILD)/lanewise-tests --gtest_brief=1
	$(VENV_PYTHON) -m pytest --numprocesses=auto $(ARGS)

sanitize: $(BUILD)/test.stamp ## Run all tests under the sanitisers; ARGS go to pytest
	@tools/sanitize.sh $(ARGS)

test-numpy1: extension ## Run the tests of sharing with NumPy under NumPy 1.26
	@tools/test_numpy1.sh

fuzz: build ## Compare back ends on random kernels until one fails; ARGS="--seconds 600" or "--count N"
	PYTHONPATH=tests $(VENV_PYTHON) -m fuzz $(ARGS)

fuzz-peer: build ## Compare random integer kernels with Quadrants; ARGS as for fuzz
	@tools/peers_venv.sh
	PYTHONPATH=tests $(VENV_PYTHON) -m fuzz --peers-python .venv-peers/bin/python $(ARGS)

fuzz-planted: build ## Show that fuzzing finds three bugs planted in a scratch copy
	PYTHONPATH=tests $(VENV_PYTHON) -m fuzz.planted

fuzz-readers: build ## Give the IR parser and the cache damaged input; ARGS=--gtest_repeat=1000
	$(BUILD)/lanewise-tests --gtest_filter='Fuzz*' --gtest_brief=1 --gtest_break_on_failure --gtest_repeat=100 $(ARGS)

fuzz-gradients: build ## Check random kernels' gradients on each back end; ARGS="--seconds 600"
	PYTHONPATH=tests $(VENV_PYTHON) -m autodiff $(ARGS)

.PHONY: endurance
endurance: needs-test extension ## Check for leaks, slow refusals and more; PEERS_PYTHON has Numba and Triton
	@[[ -n "$$PEERS_PYTHON" ]] || tools/peers_venv.sh
	$(VENV_PYTHON) -m pytest --quiet tests/endurance/check_*.py $(ARGS)

demo: extension .venv/demo.stamp ## Simulate a fluid and write an animation into out/
	$(VENV_PYTHON) examples/mpm_fluid.py $(ARGS)

bench: extension .venv/bench.stamp .venv/mpi.stamp ## Time Lanewise beside its peers; ARGS go to benchmarks/run.py
	@tools/peers_venv.sh
	@tools/system_packages.sh test # For mpiexec.
	@tools/system_packages.sh docc
	@tools/system_packages.sh ispc
	@tools/compat_venv.sh # For Genesis.
	$(VENV_PYTHON) benchmarks/run.py --peers-python .venv-peers/bin/python $(ARGS)

differential: extension ## Compare small programs' results with Quadrants'; ARGS=--record keeps them
	@tools/peers_venv.sh
	PYTHONPATH=tests $(VENV_PYTHON) -m differential --peers-python .venv-peers/bin/python $(ARGS)

compare: extension .venv/demo.stamp ## Compare the examples' results with Quadrants'
	@tools/peers_venv.sh
	$(VENV_PYTHON) benchmarks/compare_examples.py --peers-python .venv-peers/bin/python $(ARGS)

compat: extension ## Run Taichi's examples and Genesis, unmodified; ARGS go to tools/compat
	@tools/compat_venv.sh
	PYTHONPATH=tools .venv-compat/bin/python -m compat $(ARGS)

docs: extension .venv/docs.stamp ## Build the manual's site into build/docs/
	$(VENV_PYTHON) -m sphinx --quiet --fresh-env --fail-on-warning --conf-dir tools/docs \
	  --doctree-dir build/doctrees . build/docs

gallery: build ## Run the examples and draw the gallery's pictures again; ARGS name some
	$(VENV_PYTHON) tools/gallery.py $(ARGS)

lint: needs-lint $(BUILD)/test.stamp ## Check all code, or only FILES
	@ninja -C $(BUILD) --quiet build.ninja
	@$(VENV_PYTHON) tools/lint.py $(FILES)

format: needs-lint ## Format all code, or only FILES
	@$(VENV_PYTHON) tools/lint.py --format $(FILES)

wheel: needs-build .venv/wheel.stamp ## Build a self-contained wheel into dist/
	@tools/build_wheel.sh

check-wheel: wheel ## Check that the wheel is portable and runs an example on its own
	@tools/check_wheel.sh dist/*.whl

check-ptx: build ## Assemble the tests' PTX for sm_75 and sm_90 with ptxas; ARGS go to pytest
	$(VENV_PYTHON) tools/check_ptx.py -- $(ARGS)

gpu-bundle: wheel ## Put what tools/gpu_check.py needs on a GPU machine into dist/gpu/
	@tools/gpu_bundle.sh

clean: ## Remove what was built, and keep what was installed
	rm -rf build dist python/lanewise/_core.*.so

# System packages are probed on every run, since they can vanish; Python's are stamped.
.PHONY: needs-build needs-test needs-lint
needs-test needs-lint: needs-build
needs-build needs-test needs-lint: needs-%:
	@tools/system_packages.sh $*
	@$(MAKE) --silent --no-print-directory .venv/$*.stamp

.venv/%.stamp: pyproject.toml
	@tools/venv.sh $*
	@touch $@

# The tests configure again, because GoogleTest may have been installed after the demo was built.
$(BUILD)/build.stamp $(BUILD)/test.stamp: $(BUILD)/%.stamp: | needs-%
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DPython_EXECUTABLE="$(CURDIR)/$(VENV_PYTHON)"
	@touch $@
