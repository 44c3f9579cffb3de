/* Workers never assert, since cmocka is not thread-safe: they leave a record for the test. */
#include "unit/support.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/pool.h"
#include "unit/sample.h"

enum { FAN_OUT = 7, N_LEAVES = FAN_OUT * FAN_OUT * FAN_OUT, N_THREADS = 4 };

typedef struct Branch {
    int *visits;
    int first, size;
    int failing_leaf;
} Branch;

static void visit_child(void *context, int index)
{
    Branch child = *(Branch *)context;

    child.size /= FAN_OUT;
    child.first += index * child.size;
    if (child.size > 1)
        parallel_for(FAN_OUT, visit_child, &child);
    else if (child.first == child.failing_leaf)
        fail(ERROR_DATA, "leaf %d failed", child.first);
    else
        child.visits[child.first] += *NEW_ZEROED(arena_child(arena), int, 1) + 1;
}

static void visit_tree(void *root)
{
    parallel_for(FAN_OUT, visit_child, root);
}

static void nested_tasks_each_run_once(void **state)
{
    for (int n_threads = 0; n_threads <= N_THREADS; n_threads++) {
        int visits[N_LEAVES] = {};

        run_on_threads(arena, n_threads, visit_tree, &(Branch){visits, 0, N_LEAVES, -1});
        for (int leaf = 0; leaf < N_LEAVES; leaf++)
            assert_int_equal(visits[leaf], 1);
    }
}

static void the_host_gets_a_nested_error_and_not_the_cancels_that_follow(void **state)
{
    for (int leaf = 0; leaf < N_LEAVES; leaf += 19) {
        int visits[N_LEAVES] = {};
        Branch root = {visits, 0, N_LEAVES, leaf};

        assert_fails(ERROR_DATA, FORMAT("leaf %d failed", leaf),
                     run_on_threads(arena, N_THREADS, visit_tree, &root));
    }
}

typedef struct Spinners {
    atomic_int n_started, n_open_to_signals;
} Spinners;

static void spin_until_cancelled(void *context, int index)
{
    Spinners *spinners = context;
    sigset_t blocked;

    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    spinners->n_open_to_signals += !sigismember(&blocked, SIGINT) ||
                                   !sigismember(&blocked, SIGTERM) ||
                                   !sigismember(&blocked, SIGUSR1);
    for (spinners->n_started++;; sched_yield())
        check_cancel();
}

static void start_spinners(void *spinners)
{
    parallel_for(100, spin_until_cancelled, spinners);
}

static void workers_run_side_by_side_with_signals_blocked_until_stopped(void **state)
{
    Spinners spinners = {};
    Pool *pool = pool_start(arena, N_THREADS, start_spinners, &spinners);
    sigset_t blocked;

    while (spinners.n_started < N_THREADS)
        assert_false(pool_wait(pool, 1));
    assert_int_equal(pool_stop(pool)->kind, ERROR_CANCELLED);
    assert_int_equal(spinners.n_started, N_THREADS);
    assert_int_equal(spinners.n_open_to_signals, 0);
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    assert_false(sigismember(&blocked, SIGINT));
}

static void interrupt(void)
{
    fail(ERROR_CANCELLED, "the host's check");
}

static void only_the_host_runs_the_hosts_check(void **state)
{
    int visits[N_LEAVES] = {};
    Branch root = {visits, 0, N_LEAVES, -1};

    pool_set_host_check(interrupt);
    run_on_threads(arena, 2, visit_tree, &root);
    assert_fails(ERROR_CANCELLED, "the host's check", visit_tree(&root));
}

RUN_TESTS(TEST(nested_tasks_each_run_once),
          TEST(the_host_gets_a_nested_error_and_not_the_cancels_that_follow),
          TEST(workers_run_side_by_side_with_signals_blocked_until_stopped),
          TEST(only_the_host_runs_the_hosts_check))
