/*
 * Fails each allocation, each thread start and each check for a cancel in turn. The linker sends
 * the engine's calls of calloc, realloc and pthread_create here.
 */
#include "unit/support.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/pool.h"
#include "unit/recipes.h"
#include "unit/sample.h"

enum { NEVER = -1 };

typedef struct Fault {
    atomic_long n_calls;
    long failing_call;
} Fault;

static Fault allocations = {0, NEVER}, thread_starts = {0, NEVER}, cancel_checks = {0, NEVER};

static bool strikes(Fault *fault)
{
    return fault->n_calls++ == fault->failing_call;
}

void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size), *__wrap_realloc(void *block, size_t size);
typeof(pthread_create) __real_pthread_create, __wrap_pthread_create;

void *__wrap_calloc(size_t count, size_t size)
{
    return strikes(&allocations) ? nullptr : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
    return strikes(&allocations) ? nullptr : __real_realloc(block, size);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument)
{
    return strikes(&thread_starts) ? EAGAIN
                                   : __real_pthread_create(thread, attributes, start, argument);
}

static void check_for_cancel(void)
{
    if (strikes(&cancel_checks))
        fail(ERROR_CANCELLED, "cancelled");
}

typedef struct Job {
    const Sample *sample;
    const char *recipe;
    int n_threads;
    Bytes expected;
} Job;

static void fit_and_open(Arena *scratch, const Job *job)
{
    Bytes model = sample_fit(scratch, job->sample, job->recipe, job->n_threads, 1);

    check(bytes_equal(model, job->expected), "the model is wrong");
    open_model(scratch, model);
}

/* Returns whether the job succeeded. It must give that error or the right model, and leak nothing.
 */
static bool run_with_fault(const Job *job, Fault *fault, long failing_call, ErrorKind kind)
{
    size_t used = arena_used(arena);
    Arena *scratch = arena_child(arena);
    bool failed;

    describe_case("%s, failing call %ld", job->recipe, failing_call);
    fault->n_calls = 0;
    fault->failing_call = failing_call;
    CATCH(failed, fit_and_open(scratch, job));
    fault->failing_call = NEVER;
    check(!failed || last_error.kind == kind, "the error is \"%s\"", last_error.message);
    arena_destroy(scratch);
    check(arena_used(arena) == used, "%zu bytes are still counted", arena_used(arena) - used);
    return !failed;
}

static Job job_new(const Sample *sample, const char *recipe, int n_threads)
{
    return (Job){sample, recipe, n_threads, sample_fit(arena, sample, recipe, 0, 1)};
}

/* Every call, or evenly spaced ones where there are too many. */
static void fail_in_turn(Job job, Fault *fault, ErrorKind kind, long most_runs)
{
    assert_true(run_with_fault(&job, fault, NEVER, kind));

    long n_calls = fault->n_calls, n_errors = 0;

    for (long call = 0; call < n_calls; call += DIVIDE_UP(n_calls, most_runs))
        n_errors += !run_with_fault(&job, fault, call, kind);
    check(n_errors > 0, "no fault was noticed");
}

static void fail_every_learner(Fault *fault, ErrorKind kind, long most_runs)
{
    const Sample *sample = sample_new(arena, (Design){24, 3, WITH_NUMBERS | WITH_CATEGORY});

    FOR_EACH_LEARNER (learner)
        fail_in_turn(job_new(sample, recipe_using(arena, learner, EFFORT_LEAST), 0), fault, kind,
                     most_runs);
}

static Job job_with_every_column(int n_threads)
{
    return job_new(sample_new(arena, (Design){24, 2, WITH_EVERYTHING, 0.1, true, true, true}),
                   "blend(ridge, extra_trees(n_estimators=4))", n_threads);
}

static void any_allocation_may_fail(void **state)
{
    fail_every_learner(&allocations, ERROR_MEMORY, 2000);
    fail_in_turn(job_with_every_column(0), &allocations, ERROR_MEMORY, 2000);
}

static void an_allocation_may_fail_on_any_worker(void **state)
{
    fail_in_turn(job_with_every_column(3), &allocations, ERROR_MEMORY, 100);
}

static void a_fit_needs_only_its_first_thread(void **state)
{
    Job job = job_with_every_column(4);

    assert_false(run_with_fault(&job, &thread_starts, 0, ERROR_MEMORY));
    for (int thread = 1; thread < job.n_threads; thread++)
        assert_true(run_with_fault(&job, &thread_starts, thread, ERROR_MEMORY));
}

static void a_cancel_may_come_at_any_stage(void **state)
{
    pool_set_host_check(check_for_cancel);
    fail_every_learner(&cancel_checks, ERROR_CANCELLED, 100);
    fail_in_turn(job_with_every_column(0), &cancel_checks, ERROR_CANCELLED, 100);
}

static void the_memory_limit_never_changes_a_model(void **state)
{
    const Sample *sample = sample_new(arena, (Design){200, 3, WITH_NUMBERS | WITH_CATEGORY});

    FOR_EACH_LEARNER (learner) {
        Job job = job_new(sample, recipe_using(arena, learner, EFFORT_LEAST), 0);
        bool failed = true;

        for (size_t limit = 10000; failed; limit += limit / 4) {
            Arena *root = arena_root(limit);

            describe_case("%s in %zu bytes", job.recipe, limit);
            CATCH(failed, fit_and_open(root, &job));
            arena_destroy(root);
            if (failed)
                check_last_error(failed, ERROR_MEMORY, "max_memory", __FILE__, __LINE__);
        }
    }
}

RUN_TESTS(TEST(any_allocation_may_fail), TEST(an_allocation_may_fail_on_any_worker),
          TEST(a_fit_needs_only_its_first_thread), TEST(a_cancel_may_come_at_any_stage),
          TEST(the_memory_limit_never_changes_a_model))
