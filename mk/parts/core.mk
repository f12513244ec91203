# Measurements of the reference core. "make test" builds them, but does not run them.

BENCH_DESTROY := $(BUILD)/tests/bench/destroy

$(BENCH_DESTROY): $(call objects,plain,tests/bench/destroy.c $(wildcard lib/core/*.c))
	$(call link,plain,$(call package_libs,liburcu-memb))

TEST_PROGRAMS += $(BENCH_DESTROY)

.PHONY: bench bench-destroy

bench: bench-destroy

bench-destroy: $(BENCH_DESTROY)
	@$(BENCH_DESTROY)
