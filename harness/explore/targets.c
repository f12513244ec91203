/* Works out what a quest is to search. */
#include <stdlib.h>
#include <string.h>

#include "harness/explore/quest.h"
#include "harness/run/catalog.h"
#include "harness/util/json.h"
#include "harness/util/paths.h"

struct core_request {
	const char *fault;
	/* The settings that were named, as KEY=VALUE. */
	const struct rdt_strings *designs;
};

static struct rdt_target *add_target(struct rdt_quest *quest, const char *workload,
				     const char *argv0)
{
	struct rdt_target *target;

	quest->targets = rdt_grow(quest->targets, quest->target_count + 1, sizeof(*target));
	target = &quest->targets[quest->target_count++];
	*target = (struct rdt_target){ .workload = rdt_format("%s", workload),
				       .invocation.max_steps = quest->max_steps };
	rdt_strings_add(&target->invocation.arguments, "%s", argv0);
	return target;
}

char *rdt_quest_aim_at_program(struct rdt_quest *quest, const char *path,
			       const struct rdt_strings *arguments)
{
	struct rdt_target *target = add_target(quest, basename(path), basename(path));

	quest->origin = rdt_path_absolute(path);
	for (size_t i = 0; i < arguments->count; i++)
		rdt_strings_add(&target->invocation.arguments, "%s", arguments->items[i]);
	return rdt_invocation_check(&target->invocation);
}

static void add_flag(struct rdt_target *target, const char *flag, const char *value)
{
	rdt_strings_add(&target->invocation.arguments, "%s", flag);
	rdt_strings_add(&target->invocation.arguments, "%s", value);
}

static struct rdt_target *add_workload(struct rdt_quest *quest, const json_t *entry,
				       const char *fault, const struct rdt_strings *designs)
{
	struct rdt_target *target = add_target(quest, rdt_json_get_text(entry, "name"), "worker");

	target->entry = entry;
	add_flag(target, "--workload", target->workload);
	if (fault)
		add_flag(target, "--fault", fault);
	for (size_t i = 0; i < designs->count; i++)
		add_flag(target, "--design", designs->items[i]);
	return target;
}

/* Whether a design may take a value: it was named, or none was. */
static bool is_wanted(const struct rdt_strings *named, const char *key, const char *value)
{
	RDT_AUTOFREE char *prefix = rdt_format("%s=", key);
	RDT_AUTOFREE char *setting = rdt_format("%s=%s", key, value);

	for (size_t i = 0; i < named->count; i++)
		if (rdt_starts_with(named->items[i], prefix))
			return rdt_strings_contain(named, setting);
	return true;
}

/* Each combination is a string of settings, as in "connect=wait reap=defer". */
static struct rdt_strings combine_designs(const struct rdt_quest *quest,
					  const struct rdt_strings *named)
{
	struct rdt_strings combinations = { 0 };
	const json_t *design, *value;
	size_t at, which;

	rdt_strings_add(&combinations, "%s", "");
	json_array_foreach(json_object_get(quest->catalog, "designs"), at, design) {
		const char *key = rdt_json_get_text(design, "name");
		struct rdt_strings longer = { 0 };

		for (size_t i = 0; i < combinations.count; i++)
			json_array_foreach(json_object_get(design, "values"), which, value)
				if (is_wanted(named, key, json_string_value(value)))
					rdt_strings_add(&longer, "%s%s%s=%s", combinations.items[i],
							at ? " " : "", key,
							json_string_value(value));
		rdt_strings_free(&combinations);
		combinations = longer;
	}
	return combinations;
}

static void add_smallest_forms(struct rdt_quest *quest, const json_t *entry,
			       const struct core_request *request)
{
	struct rdt_strings combinations = combine_designs(quest, request->designs);

	for (size_t i = 0; i < combinations.count; i++) {
		struct rdt_strings designs = { 0 };
		struct rdt_target *target;

		rdt_strings_split(&designs, combinations.items[i], " ");
		target = add_workload(quest, entry, request->fault, &designs);
		target->design = rdt_format("%s", combinations.items[i]);
		rdt_strings_add(&target->invocation.arguments, "--smallest");
		rdt_strings_free(&designs);
	}
	rdt_strings_free(&combinations);
}

char *rdt_quest_aim_at_core(struct rdt_quest *quest, const struct rdt_strings *workloads,
			    const char *fault, const struct rdt_strings *designs)
{
	const struct core_request request = { fault, designs };
	char *complaint = rdt_catalog_check_workloads(quest->catalog, workloads);
	const json_t *entry;
	size_t at;

	if (!complaint)
		complaint = rdt_catalog_check_core(quest->catalog, fault, designs);
	if (complaint)
		return complaint;
	json_array_foreach(json_object_get(quest->catalog, "workloads"), at, entry) {
		const char *name = rdt_json_get_text(entry, "name");
		bool fits = rdt_json_get_bool(entry, "fits");

		if (workloads->count ? !rdt_strings_contain(workloads, name) : !fits)
			continue;
		if (!fits)
			return rdt_format(
				"%s does not run on the core (%s); use \"rdmatorture run\"", name,
				rdt_json_get_text(entry, "reason"));
		if (quest->exhaustive)
			add_smallest_forms(quest, entry, &request);
		else
			add_workload(quest, entry, fault, designs);
	}
	return NULL;
}

void rdt_quest_free(struct rdt_quest *quest)
{
	for (size_t i = 0; i < quest->target_count; i++) {
		struct rdt_target *target = &quest->targets[i];

		free(target->workload);
		free(target->design);
		free(target->trouble);
		free(target->sites);
		rdt_strings_free(&target->invocation.arguments);
	}
	free(quest->targets);
	free(quest->origin);
	json_decref(quest->catalog);
	rdt_program_close(&quest->program);
}
