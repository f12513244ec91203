# The figures of docs/performance.md. "make test" builds their programs, but measures nothing.
# FIGURES is a pattern for the names in tests/bench/figures/; REPEATS overrides each one's own.

BENCH := $(BUILD)/tests/bench
BENCH_PROGRAMS :=

$(BENCH)/destroy: $(call objects,plain,tests/bench/destroy.c $(wildcard lib/core/*.c))
	$(call link,plain,$(call package_libs,liburcu-memb))

TEST_PROGRAMS += $(BENCH)/destroy $(BENCH_PROGRAMS)

.PHONY: bench bench-programs bench-destroy

bench-programs: $(BENCH_PROGRAMS)

bench:
	@$(MAKE) -j$(JOBS) all bench-programs
	@tests/bench/run --build '$(BUILD)' $(if $(REPEATS),--repeats '$(REPEATS)') '$(FIGURES)'

bench-destroy: $(BENCH)/destroy
	@$<
