/*
 * Unregister or close a responder while requests reach it, whole or in segments, and while its
 * responses leave. Each request must still end in one response or one timeout.
 */
#include "workloads/verbs/kit/mad_exchange.h"

#define TIMEOUT_NS (8 * RDT_MS)

enum {
	UNREGISTER,
	CLOSE,
	UNREGISTER_SEGMENTS,
	CLOSE_SEGMENTS
};

static int prepare(struct rdt_round *round)
{
	return rdt_exchange_open(rdt_exchange_of(round),
				 round->variant >= UNREGISTER_SEGMENTS ? RDT_MAD_MAX_SEGMENTS : 1);
}

static void request(struct rdt_racer *racer)
{
	rdt_exchange_send(rdt_exchange_of(racer->round), &racer->random, TIMEOUT_NS,
			  rdt_draw(&racer->random, 2));
}

static void respond_and_leave(struct rdt_racer *racer)
{
	struct rdt_exchange *exchange = rdt_exchange_of(racer->round);

	rdt_exchange_respond(exchange, 0);
	if (racer->round->variant == CLOSE || racer->round->variant == CLOSE_SEGMENTS)
		rdt_exchange_close(exchange, RDT_AGENT_RESPONDER);
	else
		rdt_exchange_unregister(exchange, RDT_AGENT_RESPONDER);
}

static const struct rdt_workload responder_vs_request = {
	.name = "responder-vs-request",
	.summary = "Unregister or close a MAD responder while requests reach it",
	.needs = RDT_CAP_VERBS | RDT_CAP_MAD,
	.completions = true,
	.sides = { "request", "unregister" },
	.variants = { [UNREGISTER] = { .name = "unregister" },
		      [CLOSE] = { .name = "close" },
		      [UNREGISTER_SEGMENTS] = { .name = "unregister-segments" },
		      [CLOSE_SEGMENTS] = { .name = "close-segments" } },
	.fixture = &rdt_exchange_fixture,
	.setup = prepare,
	.racers = { request, respond_and_leave },
};
RDT_WORKLOAD(responder_vs_request);
