# The shipped list of known findings, and the tool that the supervisor's tests use.

$(SHARE)/known.ini: results/known.ini
	$(call show,copy,$@)install -D -m 644 $< $@

$(BUILD)/tests/tools/journal: $(call objects,plain,tests/tools/journal.c)
	$(call link,plain)

PRODUCTS += $(SHARE)/known.ini
TEST_PROGRAMS += $(BUILD)/tests/tools/journal
