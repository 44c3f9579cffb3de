/* Reads registered models, with the caller's snapshot and privileges. */
#pragma once

#include "pg/host.h"

/*
 * All that decides what a name means. One call in PL/pgSQL lasts for a whole transaction, through
 * many snapshots and roles, so it cannot just remember its first answer.
 */
typedef struct Viewpoint {
    int64 statement_start;
    uint32 xmin, xmax, n_running, n_running_subtransactions, command, subtransaction;
    uint64 role;
} Viewpoint;

/* Makes it the current one, and says whether that changed it. */
bool viewpoint_update(Viewpoint *viewpoint);

/* The live version, as stored: mostly a TOAST pointer. The call is to any of our functions. */
struct varlena *registry_live_model(FunctionCallInfo call, const text *name);
