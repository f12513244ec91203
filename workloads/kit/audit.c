#include "workloads/kit/audit.h"

#include "lib/oracle/ledger.h"
#include "lib/oracle/violation.h"
#include "workloads/kit/connection.h"
#include "workloads/kit/mad.h"
#include "workloads/kit/postings.h"

/* One QP's accepted sends or receives, in posting order. */
struct stream {
	unsigned int count;
	rdt_token works[RDT_SCENE_WORKS];
	bool all_finished;
};

static void gather(const struct rdt_scene *scene, const struct rdt_endpoint *endpoint,
		   enum rdt_kind kind, struct stream *stream)
{
	stream->count = 0;
	stream->all_finished = true;
	for (unsigned int at = 0, count = rdt_postings_count(scene); at < count; at++) {
		rdt_token work = rdt_load(&scene->works[at]);
		struct rdt_work_state state;

		if (rdt_token_kind(work) != kind || scene->owners[at] != &endpoint->party)
			continue;
		state = rdt_work_state(work);
		if (state.refused)
			continue;
		stream->works[stream->count++] = work;
		stream->all_finished &= state.finished;
	}
}

static bool succeeded(rdt_token work)
{
	struct rdt_work_state state = rdt_work_state(work);

	return state.finished && state.outcome == RDT_OUTCOME_SUCCESS;
}

static void audit_order(const struct stream *stream)
{
	uint64_t last_arrival = 0;
	bool failed = false;

	for (unsigned int at = 0; at < stream->count; at++) {
		rdt_token work = stream->works[at];
		uint64_t arrival;

		if (!rdt_work_state(work).finished)
			continue;
		arrival = rdt_work_note(work, RDT_NOTE_ARRIVAL);
		if (failed && succeeded(work)) {
			rdt_violation(
				RDT_WRONG_RESULT, work, "success-after-failure",
				"it succeeded, although earlier work on its queue had failed.");
			return;
		}
		if (arrival < last_arrival) {
			rdt_violation(RDT_WRONG_RESULT, work, "out-of-order",
				      "it completed before work that was posted ahead of it.");
			return;
		}
		failed |= !succeeded(work);
		last_arrival = arrival;
	}
}

static void audit_payloads(const struct stream *receives, const struct stream *sends,
			   const struct rdt_endpoint *sender, bool in_order)
{
	for (unsigned int at = 0; at < receives->count; at++) {
		rdt_token receive = receives->works[at];
		rdt_token message;

		if (!succeeded(receive))
			continue;
		message = rdt_work_note(receive, RDT_NOTE_RESULT);
		if (!sender || rdt_ledger_owner_of(message) != sender->party.token) {
			rdt_violation(RDT_WRONG_RESULT, receive, "payload-of-another-connection",
				      "it holds a message that its peer did not send.");
			return;
		}
		if (in_order && (at >= sends->count || message != sends->works[at])) {
			rdt_violation(RDT_WRONG_RESULT, receive, "payload-out-of-order",
				      "it is receive number %u, but holds another message.",
				      at + 1);
			return;
		}
	}
}

static void audit_acknowledgements(const struct stream *sends)
{
	for (unsigned int at = 0; at < sends->count; at++) {
		if (succeeded(sends->works[at]) && !rdt_work_state(sends->works[at]).delivered) {
			rdt_violation(RDT_WRONG_RESULT, sends->works[at],
				      "success-without-delivery",
				      "it succeeded, but its message completed none of the peer's "
				      "receives.");
			return;
		}
	}
}

/* A destroy may report as flushed what had really succeeded, and in any order. */
static void audit_traffic_to(const struct rdt_scene *scene, struct rdt_endpoint *receiver)
{
	struct rdt_endpoint *sender = rdt_endpoint_peer(receiver);
	struct stream receives, sends = { 0 };

	gather(scene, receiver, RDT_KIND_RECEIVE, &receives);
	if (sender)
		gather(scene, sender, RDT_KIND_SEND, &sends);
	audit_payloads(&receives, &sends, sender, scene->in_order);
	if (scene->in_order && sender && !rdt_endpoint_is_gone(sender))
		audit_order(&sends);
	if (rdt_endpoint_is_gone(receiver))
		return;
	if (scene->in_order)
		audit_order(&receives);
	if (receives.all_finished && rdt_scene_has(scene, RDT_CAP_SEND_ACKED))
		audit_acknowledgements(&sends);
}

static void audit_mad(rdt_token request, const struct rdt_party *agent)
{
	struct rdt_work_state state = rdt_work_state(request);
	bool solicited = rdt_mad_is_solicited(request);
	bool unbidden = !state.cancelled && !rdt_object_is_doomed(agent->token);

	if (!state.finished)
		return;
	if (state.responded && !solicited)
		rdt_violation(RDT_WRONG_RESULT, request, "response-to-unsolicited",
			      "it expected no response, yet one was matched to it.");
	else if (state.outcome == RDT_OUTCOME_SUCCESS && solicited && !state.responded)
		rdt_violation(RDT_WRONG_RESULT, request, "success-without-response",
			      "it expected a response and had none, yet it reported success.");
	else if (state.outcome == RDT_OUTCOME_TIMEOUT && state.responded)
		rdt_violation(RDT_WRONG_RESULT, request, "timeout-despite-response",
			      "its response was delivered, yet it reported a timeout.");
	else if (state.outcome == RDT_OUTCOME_FLUSHED && unbidden && state.cancel_called)
		rdt_violation(RDT_CANCEL_MISREPORT, request, "finished-but-flushed",
			      "it was flushed, but no cancel answered \"cancelled\".");
	else if (state.outcome == RDT_OUTCOME_FLUSHED && unbidden)
		rdt_violation(RDT_WRONG_RESULT, request, "flushed-without-cancel",
			      "it was flushed, although nobody had cancelled it.");
}

void rdt_audit(struct rdt_scene *scene)
{
	unsigned int count = rdt_postings_count(scene);

	for (unsigned int at = 0; count && at < scene->party_count; at++) {
		if (rdt_token_kind(scene->parties[at]->token) == RDT_KIND_ENDPOINT)
			audit_traffic_to(scene, (struct rdt_endpoint *)scene->parties[at]);
	}
	for (unsigned int at = 0; at < count; at++) {
		rdt_token work = rdt_load(&scene->works[at]);

		if (rdt_token_kind(work) == RDT_KIND_MAD)
			audit_mad(work, scene->owners[at]);
	}
}
