# What the writers of junit.xml and report.html need besides their sources.

%/harness/report/junit.o %/harness/report/junit.ok: SOURCE_FLAGS += $(call package_cflags,libxml-2.0)

$(foreach name,plain address fuzz,$(call objects,$(name),harness/report/html.c)): \
	harness/report/html.css
