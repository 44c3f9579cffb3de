/*
 * Threads for one call.
 *
 * The host's thread only starts the workers and waits, so it is always free to notice an
 * interrupt, and may unwind at any moment provided that it calls pool_stop(). Workers have every
 * signal blocked, and none outlives pool_stop().
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct Pool Pool;

Pool *pool_start(Arena *arena, int n_threads, void (*body)(void *context), void *context);

/* True once the body has ended. */
bool pool_wait(Pool *pool, int milliseconds);

/* Cancels what still runs, and joins the workers. Returns the body's error, or NULL. */
const Error *pool_stop(Pool *pool);

/*
 * Runs task(context, 0) to task(context, count - 1), side by side where workers are free. Tasks
 * may nest. If one fails, its error is raised here once the others have stopped.
 */
void parallel_for(int count, void (*task)(void *context, int index), void *context);

/* For cutting up work whose result does not depend on the cut. */
int pool_threads(void);
bool pool_has_idle_worker(void);

/* Returns false if the body had to be stopped. Nothing else of the call may run beside it. */
bool run_before(double deadline, void (*body)(void *context), void *context);

/* Every long loop calls this. On the host's thread it calls the host's own check. */
void check_cancel(void);
void pool_set_host_check(void (*check)(void));
