/*
 * Destroy an iWARP listener while TCP clients connect and hang up without a word, as one that is
 * killed in mid-connect does. Some kernels do not survive the hang-up, hence only in a guest.
 */
#include <unistd.h>

#include "workloads/verbs/kit/cm.h"

#define MOST_CALLERS 4

static int prepare(struct rdt_round *round)
{
	struct rdt_cm_scene *scene = rdt_cm_scene_of(round);
	struct rdt_cm_place place = rdt_cm_place(scene, &round->random);
	struct rdt_cm_pair *pair = round->state;

	pair->listener = rdt_cm_listen(scene, &place, RDT_CM_BACKLOG);
	return pair->listener ? 0 : -EADDRNOTAVAIL;
}

static int call_and_hang_up(const union rdt_address *address)
{
	int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int err;

	if (fd < 0)
		return rdt_last_error();
	err = connect(fd, &address->any, sizeof(*address)) ? rdt_last_error() : 0;
	close(fd);
	return err;
}

static void hang_up(struct rdt_racer *racer)
{
	struct rdt_cm_id *listener = ((struct rdt_cm_pair *)racer->round->state)->listener;

	for (unsigned int left = rdt_draw_count(&racer->random, MOST_CALLERS); left; left--)
		RDT_CALL(listener->party.token, "hang-up", call_and_hang_up(&listener->address));
}

static void destroy_listener(struct rdt_racer *racer)
{
	rdt_cm_destroy(((struct rdt_cm_pair *)racer->round->state)->listener);
}

static const struct rdt_workload hangup_vs_listener = {
	.name = "hangup-vs-listener",
	.summary = "Destroy an iWARP listener while TCP clients connect and hang up",
	.needs = RDT_CAP_VERBS | RDT_CAP_IWARP | RDT_CAP_DISPOSABLE,
	.only_by_name = true,
	.sides = { "hang-up", "destroy" },
	.fixture = &rdt_cm_fixture,
	.round_size = sizeof(struct rdt_cm_pair),
	.setup = prepare,
	.racers = { hang_up, destroy_listener },
};
RDT_WORKLOAD(hangup_vs_listener);
