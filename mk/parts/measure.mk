# How well the workloads test the core. These take minutes, so they stay out of "make test".

.PHONY: coverage mutate soak-core

COVERAGE := $(BUILD)/coverage

coverage:
	@$(MAKE) -j$(JOBS) BUILD=$(COVERAGE) CC=gcc CFLAGS='-O0 --coverage -fprofile-update=atomic' \
		$(addprefix $(COVERAGE)/,bin/rdmatorture libexec/rdmatorture/worker-plain \
		share/rdmatorture/known.ini) >/dev/null
	@tests/measure/coverage $(COVERAGE)

mutate: all
	@tests/measure/mutate $(if $(SEED),--seed $(SEED))

soak-core: all
	@rm -rf $(BUILD)/soak-core
	@tests/measure/soak-core $(COMMAND) $(BUILD)/soak-core
