/* What every unit test needs: cmocka, an arena that lasts one test, and checks of errors. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* the engine has its own */

#include "base/arena.h"
#include "base/error.h"

extern Arena *arena;

int start_test(void **state);
int end_test(void **state);

#define TEST(function) cmocka_unit_test_setup_teardown(function, start_test, end_test)

/* A last argument such as "*weights*" runs only the tests of that name. */
#define RUN_TESTS(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
                                                                                                   \
        cmocka_set_test_filter(argc > 1 ? argv[1] : "*");                                          \
        return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;                               \
    }

/* Names the case at hand in any failure that follows. */
void describe_case(const char *format, ...) PRINTF_LIKE(1);

[[noreturn]] void fail_test(const char *file, int line, const char *message);

#define check(holds, ...) ((holds) ? (void)0 : fail_test(__FILE__, __LINE__, FORMAT(__VA_ARGS__)))

#define assert_near(actual, expected, tolerance)                                                   \
    check(fabs((double)(actual) - (expected)) <= (tolerance), "%s is %.17g, not %.17g", #actual,   \
          (double)(actual), (double)(expected))

#ifndef __clang__ /* gcc warns of every loop around a setjmp, though no counter changes inside one \
                   */
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

extern jmp_buf *error_catcher;
extern Error last_error;

/* Runs the statement. If it fails, sets `failed` and last_error. */
#define CATCH(failed, statement)                                                                   \
    do {                                                                                           \
        jmp_buf catcher;                                                                           \
                                                                                                   \
        error_catcher = &catcher;                                                                  \
        if (setjmp(catcher) == 0) {                                                                \
            (void)(statement);                                                                     \
        }                                                                                          \
        (failed) = error_catcher == nullptr;                                                       \
        error_catcher = nullptr;                                                                   \
    } while (0)

void check_last_error(bool failed, ErrorKind kind, const char *words, const char *file, int line);

/* The words must be in the error's message, detail or hint. */
#define assert_fails(kind, words, statement)                                                       \
    do {                                                                                           \
        bool has_failed;                                                                           \
                                                                                                   \
        CATCH(has_failed, statement);                                                              \
        check_last_error(has_failed, kind, words, __FILE__, __LINE__);                             \
    } while (0)
