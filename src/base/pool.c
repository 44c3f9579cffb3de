#include "base/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "base/progress.h"

enum { STACK_BYTES = 4 << 20, SPINS_BEFORE_SLEEP = 4000 };

/* One parallel_for. It lives on its caller's stack, which waits for `unfinished` to reach zero. */
typedef struct Job {
    struct Job *next_open;
    const struct Job *parent;
    void (*task)(void *context, int index);
    void *context;
    int count, next_index;
    atomic_int unfinished;
} Job;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t changed, ended;
    Job *open_jobs;      /* those with unclaimed tasks, oldest first */
    atomic_uint changes; /* lets a worker spin without the lock */
    atomic_int n_idle, n_sleeping;
    atomic_bool cancelled, done;
    double deadline;     /* of run_before(); under the lock */
    atomic_bool expired; /* the host sets it, so that workers need not read the clock */
    bool failed;
    Error error; /* the first; any failure ends the whole call */
    int n_threads;
    pthread_t *threads;
    int n_started;
    void (*body)(void *context);
    void *context;
};

typedef struct Claim {
    Job *job;
    int index;
} Claim;

static thread_local Pool *own_pool;
static thread_local const Job *own_job;
static void (*host_check)(void);

void pool_set_host_check(void (*check)(void))
{
    host_check = check;
}

void check_cancel(void)
{
    if (!own_pool) {
        if (host_check)
            host_check();
    } else if (atomic_load_explicit(&own_pool->cancelled, memory_order_relaxed) ||
               atomic_load_explicit(&own_pool->expired, memory_order_relaxed)) {
        fail(ERROR_CANCELLED, "the call was cancelled");
    }
}

int pool_threads(void)
{
    return own_pool ? own_pool->n_threads : 1;
}

bool pool_has_idle_worker(void)
{
    return own_pool && atomic_load_explicit(&own_pool->n_idle, memory_order_relaxed) > 0;
}

static inline void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/* The lock is held for nanoseconds, and sleeping on it costs microseconds. */
static void lock(Pool *pool)
{
    for (int spin = 0; spin < 100; spin++) {
        if (pthread_mutex_trylock(&pool->lock) == 0)
            return;
        relax();
    }
    pthread_mutex_lock(&pool->lock);
}

static void announce_change(Pool *pool)
{
    pool->changes++;
    if (pool->n_sleeping > 0) {
        lock(pool);
        pthread_cond_broadcast(&pool->changed);
        pthread_mutex_unlock(&pool->lock);
    }
}

static void await_change(Pool *pool, unsigned seen)
{
    pool->n_idle++;
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP && pool->changes == seen; spin++)
        relax();
    if (pool->changes == seen) {
        lock(pool);
        pool->n_sleeping++;
        while (pool->changes == seen)
            pthread_cond_wait(&pool->changed, &pool->lock);
        pool->n_sleeping--;
        pthread_mutex_unlock(&pool->lock);
    }
    pool->n_idle--;
}

static void run_guarded(Pool *pool, void (*body)(void *context), void *context)
{
    Error error;

    if (attempt(body, context, &error) || (pool->expired && error.kind == ERROR_CANCELLED))
        return;
    lock(pool);
    if (!pool->failed)
        memcpy(&pool->error, &error, sizeof error);
    pool->failed = true;
    pool->cancelled = true;
    pthread_mutex_unlock(&pool->lock);
}

static void run_task(void *context)
{
    const Claim *claim = context;

    check_cancel();
    claim->job->task(claim->job->context, claim->index);
}

static void run_claim(Pool *pool, Claim claim)
{
    const Job *outer = own_job;

    own_job = claim.job;
    run_guarded(pool, run_task, &claim);
    own_job = outer;
    if (--claim.job->unfinished == 0)
        announce_change(pool);
}

static bool descends_from(const Job *job, const Job *ancestor)
{
    while (job && job != ancestor)
        job = job->parent;
    return job == ancestor;
}

/* A waiting task helps only its own descendants, which bounds its stack and its memory. */
static Claim claim_task(Pool *pool, const Job *ancestor)
{
    Claim claim = {};

    lock(pool);
    for (Job **link = &pool->open_jobs; *link; link = &(*link)->next_open) {
        if (descends_from(*link, ancestor)) {
            claim = (Claim){*link, (*link)->next_index++};
            if (claim.job->next_index == claim.job->count)
                *link = claim.job->next_open;
            break;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return claim;
}

/* Works until the job has finished or, given NULL, until the body has. */
static void work_until_done(Pool *pool, const Job *job)
{
    for (;;) {
        unsigned seen = pool->changes;

        if (job ? job->unfinished == 0 : pool->done)
            return;

        Claim claim = claim_task(pool, job);

        if (claim.job)
            run_claim(pool, claim);
        else
            await_change(pool, seen);
    }
}

void parallel_for(int count, void (*task)(void *context, int index), void *context)
{
    Pool *pool = own_pool;

    if (count <= 1 || pool_threads() == 1) {
        for (int index = 0; index < count; index++) {
            check_cancel();
            task(context, index);
        }
        return;
    }

    /* Keeping the first task keeps its data in this core's cache from one call to the next. */
    Job job = {nullptr, own_job, task, context, count, .next_index = 1, .unfinished = count};
    Job **last = &pool->open_jobs;

    lock(pool);
    while (*last)
        last = &(*last)->next_open;
    *last = &job;
    pthread_mutex_unlock(&pool->lock);
    announce_change(pool);
    run_claim(pool, (Claim){&job, 0});
    work_until_done(pool, &job);
    check_cancel();
}

static void set_deadline(Pool *pool, double deadline)
{
    lock(pool);
    pool->deadline = deadline;
    pool->expired = false;
    pthread_mutex_unlock(&pool->lock);
}

bool run_before(double deadline, void (*body)(void *context), void *context)
{
    Error error;

    if (deadline == 0 || !own_pool) {
        body(context);
        return true;
    }
    set_deadline(own_pool, deadline);

    bool has_finished = attempt(body, context, &error);

    set_deadline(own_pool, 0);
    if (!has_finished && error.kind != ERROR_CANCELLED)
        error_raise(&error);
    check_cancel();
    return has_finished;
}

static void finish(Pool *pool)
{
    lock(pool);
    pool->done = true;
    pthread_cond_signal(&pool->ended);
    pthread_mutex_unlock(&pool->lock);
    announce_change(pool);
}

static void *lead(void *pool)
{
    own_pool = pool;
    run_guarded(own_pool, own_pool->body, own_pool->context);
    finish(own_pool);
    return nullptr;
}

static void *follow(void *pool)
{
    own_pool = pool;
    work_until_done(own_pool, nullptr);
    return nullptr;
}

Pool *pool_start(Arena *arena, int n_threads, void (*body)(void *context), void *context)
{
    Pool *pool = NEW_ZEROED(arena, Pool, 1);
    pthread_attr_t attributes;
    sigset_t all, before;
    int status = 0;

    pool->threads = NEW(arena, pthread_t, n_threads);
    pool->n_threads = n_threads;
    pool->body = body;
    pool->context = context;
    pthread_mutex_init(&pool->lock, nullptr);
    pthread_cond_init(&pool->changed, nullptr);
    pthread_cond_init(&pool->ended, nullptr);

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* Results do not depend on the number of workers, so the first is the only one needed. */
    while (status == 0 && pool->n_started < n_threads) {
        status = pthread_create(&pool->threads[pool->n_started], &attributes,
                                pool->n_started == 0 ? lead : follow, pool);
        pool->n_started += status == 0;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    pthread_attr_destroy(&attributes);
    if (pool->n_started == 0)
        fail(ERROR_MEMORY, "could not start a thread: %s", strerror(status));
    return pool;
}

bool pool_wait(Pool *pool, int milliseconds)
{
    struct timespec until;

    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += milliseconds * 1000000L;
    until.tv_sec += until.tv_nsec / 1'000'000'000;
    until.tv_nsec %= 1'000'000'000;
    pthread_mutex_lock(&pool->lock);
    if (!pool->done)
        pthread_cond_timedwait(&pool->ended, &pool->lock, &until);
    if (is_past(pool->deadline))
        pool->expired = true;
    pthread_mutex_unlock(&pool->lock);
    return pool->done;
}

const Error *pool_stop(Pool *pool)
{
    pool->cancelled = true;
    for (int i = 0; i < pool->n_started; i++)
        pthread_join(pool->threads[i], nullptr);
    pthread_cond_destroy(&pool->ended);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    return pool->failed ? &pool->error : nullptr;
}
