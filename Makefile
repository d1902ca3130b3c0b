BUILD := build/dev

.PHONY: setup build extension test

setup: .venv/test.stamp .venv/lint.stamp

build: $(BUILD)/build.ninja .venv/test.stamp
	@ninja -C $(BUILD) -j $$(nproc) $(TARGETS)

extension: $(BUILD)/build.ninja
	@ninja -C $(BUILD) -j $$(nproc) _core

test: build
	$(BUILD)/lanewise-tests --gtest_brief=1
	.venv/bin/python -m pytest $(ARGS)

.venv/%.stamp: pyproject.toml
	@tools/venv.sh $*
	@touch $@

$(BUILD)/build.ninja: | .venv/build.stamp
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DPython_EXECUTABLE=$(CURDIR)/.venv/bin/python
