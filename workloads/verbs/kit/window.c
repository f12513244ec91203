#include "workloads/verbs/kit/window.h"

struct rdt_window_race *rdt_window_race_begin(struct rdt_round *round)
{
	struct rdt_rig *rig = rdt_rig_of(round);
	struct rdt_window_race *race = round->state;
	struct rdt_rig_qp *requester = rdt_rig_pair(rig, (struct rdt_pair_plan){ 0 });

	race->pieces[RDT_VICTIM_QP] = requester ? &requester->peer->piece : NULL;
	race->pieces[RDT_VICTIM_REGION] = rdt_rig_target_mr(rig, NULL);
	return race;
}

void rdt_window_race_destroy(struct rdt_racer *racer)
{
	struct rdt_window_race *race = racer->round->state;

	rdt_piece_destroy(race->pieces[racer->round->variant]);
}
