# Installing what the other targets need. Nothing here may need more than make and a shell.

# For a sub-make: every core, unless the caller gave -j.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# For recipes: the folder of the tests' Python programs, downloaded at first use.
PYTHON_BIN = $$(deploy/fetch.sh python)/bin

.PHONY: deps
deps:
	@deploy/install-deps.sh build
