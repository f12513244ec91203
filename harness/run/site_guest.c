/* Workers in a guest, which maps the journal as the memory of a PCI device. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/run/site.h"

struct guest_site {
	/* First, so that the two pointers convert. */
	struct rdt_site site;
	struct rdt_guest *guest;
};

static struct rdt_guest *guest_of(struct rdt_site *site)
{
	return ((struct guest_site *)site)->guest;
}

static bool is_overridden(const char *variable, const struct rdt_strings *settings)
{
	for (size_t i = 0; i < settings->count; i++)
		if (strncmp(variable, settings->items[i], strcspn(variable, "=") + 1) == 0)
			return true;
	return false;
}

static int guest_start(struct rdt_site *site, char *const *argv, const struct rdt_strings *settings)
{
	struct rdt_strings environment = { 0 };
	int err;

	for (char **variable = environ; *variable; variable++)
		if (!is_overridden(*variable, settings))
			rdt_strings_add(&environment, "%s", *variable);
	for (size_t i = 0; i < settings->count; i++)
		rdt_strings_add(&environment, "%s", settings->items[i]);
	err = rdt_guest_start(guest_of(site), argv, environment.items);
	rdt_strings_free(&environment);
	return err;
}

static void guest_poll(struct rdt_site *site, int timeout_ms, struct rdt_guest_event *event)
{
	rdt_guest_poll(guest_of(site), timeout_ms, event);
}

static void guest_kill(struct rdt_site *site)
{
	rdt_guest_signal(guest_of(site), SIGKILL);
}

static void guest_dump_stacks(struct rdt_site *site)
{
	rdt_guest_dump_stacks(guest_of(site));
}

static enum rdt_lockup guest_check_lockup(struct rdt_site *site)
{
	return rdt_guest_check_lockup(guest_of(site));
}

static void guest_close(struct rdt_site *site)
{
	rdt_guest_destroy(guest_of(site));
}

static enum rdt_exit_code boot(struct guest_site *own, char **why)
{
	struct rdt_site *site = &own->site;
	RDT_AUTOFREE char *journal = rdt_format("/proc/%d/fd/%d", getpid(), site->journal_fd);
	const struct rdt_guest_options options = { .kernel = site->kernel, .shared_file = journal };
	enum rdt_exit_code code = rdt_guest_boot(&options, &own->guest, why);

	if (code != RDT_EXIT_CLEAN) {
		own->guest = NULL;
		return code;
	}
	site->guest_facts = rdt_guest_facts(own->guest);
	site->slowdown_percent = site->guest_facts->slowdown_percent;
	site->early_log = rdt_format("%s", site->guest_facts->boot_log);
	site->journal_path = rdt_format("%s", RDT_GUEST_SHARED_FILE);
	site->taint = site->guest_facts->taint;
	return RDT_EXIT_CLEAN;
}

enum rdt_exit_code rdt_site_open_guest(const struct rdt_kernel *kernel, struct rdt_site **site,
				       char **why)
{
	static const struct rdt_site_ops ops = {
		.start = guest_start,
		.poll = guest_poll,
		.kill = guest_kill,
		.dump_stacks = guest_dump_stacks,
		.check_lockup = guest_check_lockup,
		.close = guest_close,
	};
	struct guest_site *own = rdt_alloc(sizeof(*own));
	enum rdt_exit_code code;

	own->site.kernel = kernel;
	*why = rdt_site_init(&own->site, &ops);
	code = *why ? RDT_EXIT_ERROR : boot(own, why);
	if (code == RDT_EXIT_CLEAN)
		*site = &own->site;
	else
		rdt_site_close(&own->site);
	return code;
}
