# `make lint` checks every file that git knows or would add, and `make format` rewrites them.
# FILES="core/graph/graph.c deploy/fetch.sh" limits either to those.

FILES ?= $(shell git ls-files --cached --others --exclude-standard)
LINT_GOALS := lint-includes lint-c-format lint-shell lint-python lint-typescript lint-c

.PHONY: lint format $(LINT_GOALS)
lint:
	@deploy/install-deps.sh lint
	@$(MAKE) $(PARALLEL) --keep-going --output-sync=target LINTING=1 $(LINT_GOALS)

format:
	@deploy/install-deps.sh lint
	@$(if $(C_FILES),clang-format -i $(C_FILES))
	@$(if $(PYTHON_FILES),$(PYTHON_BIN)/ruff check --quiet --fix-only $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(PYTHON_BIN)/ruff format --quiet $(PYTHON_FILES))

files_like = $(wildcard $(filter $(1),$(FILES)))
C_FILES = $(call files_like,%.c %.h)
SHELL_FILES = $(call files_like,%.sh .ci/run)
PYTHON_FILES = $(call files_like,%.py)
TYPED_PYTHON_FILES = $(filter-out tests/%,$(PYTHON_FILES))
# The projects that hold one of the scripts.
TYPESCRIPT_PROJECTS = $(foreach project,$(shell git ls-files --cached --others --exclude-standard '*tsconfig.json'), \
	$(if $(call files_like,$(dir $(project))%.ts $(dir $(project))%.js),$(project)))

lint-includes:
	@awk -f mk/includes.awk $(filter-out tests/% deploy/%,$(C_FILES)) </dev/null

lint-c-format:
	@$(if $(C_FILES),clang-format --dry-run --Werror $(C_FILES))

lint-shell:
	@$(if $(SHELL_FILES),shellcheck --external-sources $(SHELL_FILES))

lint-python:
	@$(if $(PYTHON_FILES),$(PYTHON_BIN)/ruff check --quiet $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(PYTHON_BIN)/ruff format --quiet --diff $(PYTHON_FILES))
	@$(if $(TYPED_PYTHON_FILES),$(PYTHON_BIN)/mypy --strict --no-error-summary $(TYPED_PYTHON_FILES))

lint-typescript:
	@$(foreach project,$(TYPESCRIPT_PROJECTS),deploy/local/tsc.sh $(project) --noEmit &&) true

# gcc finds some faults only while it optimises, so it compiles in full. clang-tidy drops the warnings that
# arise in a library's macro, so clang runs too.
ifdef LINTING
lint-c: $(addprefix lint-c/,$(call files_like,%.c))
lint-c/%: FORCE | $(GENERATED)
	@echo "LINT $*"
	@gcc $(ALL_CPPFLAGS) $(ALL_CFLAGS) -g0 -Werror -S -o /dev/null $*
	@clang $(ALL_CPPFLAGS) -std=c11 $(WARNINGS) -Werror -fsyntax-only $*
	@report=$$(clang-tidy --quiet $* -- $(ALL_CPPFLAGS) -std=c11 $(WARNINGS) 2>&1) || { echo "$$report"; false; }
endif
