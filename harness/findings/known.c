#include "harness/findings/known.h"

#include <stdlib.h>
#include <string.h>

#include "harness/findings/version.h"
#include "harness/util/ini.h"
#include "harness/util/parse.h"
#include "harness/util/paths.h"
#include "harness/util/text.h"
#include "lib/oracle/invariant.h"

enum key {
	KEY_SIGNATURE,
	KEY_WORKLOADS,
	KEY_KERNEL,
	KEY_RDMA_CORE,
	KEY_REASON,
	KEY_REFERENCE,
	KEYS
};

static const char *const key_names[KEYS + 1] = {
	"signature", "workloads", "kernel", "rdma-core", "reason", "reference",
};

static char **field(struct rdt_known_entry *entry, enum key key)
{
	char **fields[KEYS] = { &entry->signature, &entry->workloads, &entry->kernel,
				&entry->rdma_core, &entry->reason,    &entry->reference };

	return fields[key];
}

static char *check_signature(const char *signature)
{
	RDT_AUTOFREE char *invariant = rdt_format("%.*s", (int)strcspn(signature, ":"), signature);
	const char *stack = strchr(signature, ':');
	const char *detail = stack ? strchr(stack + 1, ':') : NULL;
	const char *names[RDT_INVARIANTS + 1] = { 0 };

	if (!detail || detail == stack + 1 || !detail[1])
		return rdt_format("expected INVARIANT:STACK:DETAIL, whole, as a run prints it");
	if (strchr(signature, '*'))
		return rdt_format("wildcards could hide a different bug; give the whole signature");
	for (enum rdt_invariant i = 0; i < RDT_INVARIANTS; i++) {
		names[i] = rdt_invariant_name(i);
		if (strcmp(names[i], invariant) == 0)
			return NULL;
	}
	return rdt_suggest(invariant, names);
}

static char *check_value(enum key key, const char *value)
{
	if (!value[strspn(value, ", ")])
		return rdt_format("expected a value");
	if (key == KEY_SIGNATURE)
		return check_signature(value);
	if (key == KEY_WORKLOADS && strpbrk(value, "*?"))
		return rdt_format("wildcards could hide a different bug; name each workload");
	if ((key == KEY_KERNEL || key == KEY_RDMA_CORE) && !rdt_version_ranges_valid(value))
		return rdt_format("expected rising ranges, as in 6.1..6.12.107, 6.15.. or 44");
	return NULL;
}

static char *set_field(struct rdt_known_entry *entry, const char *name, const char *value)
{
	RDT_AUTOFREE char *problem = NULL;
	enum key key = 0;

	while (key < KEYS && strcmp(key_names[key], name) != 0)
		key++;
	if (key == KEYS)
		problem = rdt_suggest(name, key_names);
	else if (*field(entry, key))
		problem = rdt_format("given twice in [%s]", entry->name);
	else
		problem = check_value(key, value);
	if (problem)
		return rdt_format("%s: %s", name, problem);
	*field(entry, key) = rdt_format("%s", value);
	return NULL;
}

static char *take_line(const struct rdt_ini_entry *line, void *context)
{
	struct rdt_known_list *list = context;

	if (line->key && !line->section[0])
		return rdt_format("%s: expected a [NAME] line first, to start an entry", line->key);
	if (line->key)
		return set_field(&list->entries[list->count - 1], line->key, line->value);
	list->entries = rdt_grow(list->entries, list->count + 1, sizeof(*list->entries));
	list->entries[list->count++] = (struct rdt_known_entry){
		.name = rdt_format("%s", line->section),
		.line = line->line,
	};
	return NULL;
}

static const char *missing_key(struct rdt_known_entry *entry)
{
	for (enum key key = 0; key < KEYS; key++)
		if (key != KEY_KERNEL && key != KEY_RDMA_CORE && !*field(entry, key))
			return key_names[key];
	return entry->kernel || entry->rdma_core ? NULL : "kernel or rdma-core versions";
}

char *rdt_known_read(struct rdt_known_list *list, const char *path)
{
	size_t first = list->count;
	char *problem = rdt_ini_read(path, take_line, list);

	for (size_t i = first; i < list->count && !problem; i++) {
		struct rdt_known_entry *entry = &list->entries[i];
		const char *missing = missing_key(entry);

		if (missing)
			problem = rdt_format("%s:%u: [%s] gives no %s", path, entry->line,
					     entry->name, missing);
	}
	return problem;
}

char *rdt_known_load(struct rdt_known_list *list, const char *extra_path)
{
	RDT_AUTOFREE char *shipped = rdt_path_share("known.ini");
	char *problem = rdt_known_read(list, shipped);

	return problem || !extra_path ? problem : rdt_known_read(list, extra_path);
}

void rdt_known_free(struct rdt_known_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		free(list->entries[i].name);
		for (enum key key = 0; key < KEYS; key++)
			free(*field(&list->entries[i], key));
	}
	free(list->entries);
	*list = (struct rdt_known_list){ 0 };
}

static bool is_affected(const char *version, const char *ranges)
{
	return !ranges || (version && rdt_version_in_ranges(version, ranges));
}

static bool names_workload(const struct rdt_known_entry *entry, const char *workload)
{
	struct rdt_strings workloads = { 0 };
	bool named;

	rdt_strings_split(&workloads, entry->workloads, ", \t");
	named = rdt_strings_contain(&workloads, workload);
	rdt_strings_free(&workloads);
	return named;
}

const struct rdt_known_entry *rdt_known_match(const struct rdt_known_list *list,
					      const struct rdt_sighting *sighting)
{
	for (size_t i = 0; list && i < list->count; i++) {
		const struct rdt_known_entry *entry = &list->entries[i];

		if (strcmp(entry->signature, sighting->signature) == 0 &&
		    names_workload(entry, sighting->workload) &&
		    is_affected(sighting->kernel_release, entry->kernel) &&
		    is_affected(sighting->rdma_core_version, entry->rdma_core))
			return entry;
	}
	return NULL;
}
