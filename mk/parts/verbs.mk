# The process that kill-vs-connect kills. It is never sanitized: it could not report.
$(LIBEXEC)/peer: $(call objects,plain,workloads/verbs/peer/main.c $(wildcard lib/verbs/*.c))
	$(call link,plain,$(call package_libs,librdmacm libibverbs libibumad libmnl))

PRODUCTS += $(LIBEXEC)/peer

$(BUILD)/tests/broken-rdma-core.so: $(call objects,plain,tests/tools/broken_rdma_core.c)
	$(call link,plain,-shared -ldl $(call package_libs,libibverbs))

$(call objects,plain,tests/tools/broken_rdma_core.c): OWN_FLAGS := -fPIC
TEST_PROGRAMS += $(BUILD)/tests/broken-rdma-core.so
