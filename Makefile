# Every target does its own set-up, under FABRIC_CACHE. Ansible finds a collection only by its path, so it runs from a copy.
export FABRIC_CACHE ?= $(HOME)/.cache/fabricops-rdma
VENV := $(FABRIC_CACHE)/venv
export ANSIBLE_COLLECTIONS_PATH := $(FABRIC_CACHE)/collections
COPY := $(ANSIBLE_COLLECTIONS_PATH)/ansible_collections/fabricops/rdma
export PATH := $(VENV)/bin:$(PATH)
export PYTHONPATH := $(COPY)/tests
export FABRIC_LAB := /tmp/fabricops-lab-$(shell id -u)
SCENARIOS := $(notdir $(patsubst %/molecule.yml,%,$(wildcard extensions/molecule/*/molecule.yml)))
LAYOUT ?= default
MODEL ?= examples/lab.yml
QUICK_TESTS := tests/unit tests/controller --ignore=tests/controller/test_packaging.py --ignore=tests/controller/test_types.py

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
IN_COPY := cd $(COPY) &&
# The lab ends with the shell that started it, however that ends.
OWNING_THE_LAB := export LAB_OWNER_PID=$$$$ && $(IN_COPY)

.PHONY: help setup images demo quick check lint sanity unit chroot scenario test test-all cores manual docs bench lab-up lab-down

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

setup:
	@tests/setup.sh $(VENV)
	@mkdir -p $(COPY) && rsync -a --delete --exclude=.git --filter=':- .gitignore' ./ $(COPY)/

images: setup
	@python3 -m lab images

demo: images ## Boot three bare guests, provision their fabric, and clean up
	@$(OWNING_THE_LAB) python3 -m lab up default --model examples/lab.yml && trap 'python3 -m lab down' EXIT && \
		ANSIBLE_DISPLAY_SKIPPED_HOSTS=false ansible-playbook -i $(FABRIC_LAB)/inventory fabricops.rdma.site \
		-e fabric_output_dir=$(CURDIR)/fabric-output

quick: setup ## The inner loop: ruff, mypy, and the unit and controller tests
	$(IN_COPY) ruff check . && ruff format --check . && mypy && lint-imports --no-logo
	$(IN_COPY) env -u PYTHONDONTWRITEBYTECODE pytest --quiet --numprocesses=2 $(QUICK_TESTS)

check: setup ## Everything that needs no guest
	@$(MAKE) --no-print-directory --jobs=2 --output-sync --old-file=setup sanity unit lint

lint: setup
	$(IN_COPY) ruff check . && ruff format --check . && mypy && lint-imports --no-logo && ansible-lint --offline
	$(IN_COPY) antsibull-changelog lint && antsibull-docs lint-collection-docs --plugin-docs .

sanity: setup
	$(IN_COPY) tests/sanity.sh

# Without bytecode, each run of a playbook compiles the simulated cluster again.
unit: setup
	$(IN_COPY) env -u PYTHONDONTWRITEBYTECODE pytest --quiet --numprocesses=2 -m '$(MARKS)'

chroot: images ## Package managers, dkms, image builds and opensm on ibsim, in chroots
	$(IN_COPY) python3 -m stand_ins.artefacts && pytest --quiet --numprocesses=2 -m '$(MARKS)' tests/chroot

scenario: images ## Run one scenario on the lab: make scenario S=live
	$(if $(filter $(S),$(SCENARIOS)),,$(error Set S to one of: $(SCENARIOS)))
	$(OWNING_THE_LAB) COLUMNS=$${COLUMNS:-140} molecule test --scenario-name $(S); exit

test: ## check and chroot without the long cases, then scenario default
	$(MAKE) --no-print-directory check chroot MARKS='not long' scenario S=default

test-all: export FAILURE_CASES ?= 40
test-all: test cores manual docs ## Every scenario, the manual, and the oldest and newest ansible-core
	$(MAKE) --no-print-directory unit chroot MARKS=long
	for name in $(filter-out default,$(SCENARIOS)); do $(MAKE) --no-print-directory scenario S=$$name; done

cores: setup
	$(IN_COPY) tests/other_cores.sh

manual: images ## Follow the manual's tasks on the simulated cluster, and its tutorial on the lab
	$(OWNING_THE_LAB) pytest --quiet tests/manual; exit

docs: setup ## Build the module and role pages, into build/docs
	rm -rf build/docs && mkdir -p -m 700 build/docs/source
	antsibull-docs collection --use-current --squash-hierarchy --fail-on-error --dest-dir build/docs/source fabricops.rdma
	sphinx-build -q -C -D extensions=sphinx_antsibull_ext -D project=fabricops.rdma -D suppress_warnings=ref build/docs/source build/docs
	@echo "open build/docs/index.html"

bench: images ## Measure against the stock-module playbook, and at scale
	$(OWNING_THE_LAB) python3 -m bench $(PART); exit

lab-up: images ## Boot a lab to explore
	@$(IN_COPY) python3 -m lab up $(LAYOUT) $(if $(MODEL),--model $(abspath $(MODEL)))
	@echo 'export PATH=$(VENV)/bin:$$PATH ANSIBLE_COLLECTIONS_PATH=$(ANSIBLE_COLLECTIONS_PATH) PYTHONPATH=$(PYTHONPATH)' \
		> $(FABRIC_LAB)/activate
	@echo "playbook:  cd $(FABRIC_LAB) && source ./activate && ansible-playbook -i inventory fabricops.rdma.site"

lab-down: ## End it
	@cd tests && python3 -m lab down
