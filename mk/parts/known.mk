# The shipped list of known findings.

$(SHARE)/known.ini: results/known.ini
	$(call show,copy,$@)install -D -m 644 $< $@

PRODUCTS += $(SHARE)/known.ini
