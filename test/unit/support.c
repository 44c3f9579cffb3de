#include "unit/support.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/pool.h"
#include "kernel/kernel.h"

Arena *arena;
jmp_buf *error_catcher;
Error last_error;

static char case_at_hand[2000];

void describe_case(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(case_at_hand, sizeof case_at_hand, format, arguments);
    va_end(arguments);
}

void fail_test(const char *file, int line, const char *message)
{
    print_error("%s%s%s\n", case_at_hand, *case_at_hand ? ": " : "", message);
    _fail(file, line);
    abort();
}

static const char *last_error_text(void)
{
    static char text[4 * ERROR_TEXT_SIZE];

    snprintf(text, sizeof text, "%s | %s | %s", last_error.message, last_error.detail,
             last_error.hint);
    return text;
}

static void handle_error(const Error *error)
{
    jmp_buf *catcher = error_catcher;

    last_error = *error;
    error_catcher = nullptr;
    check(catcher, "unexpected error: %.300s", last_error_text());
    longjmp(*catcher, 1);
}

void check_last_error(bool failed, ErrorKind kind, const char *words, const char *file, int line)
{
    if (!failed)
        fail_test(file, line, FORMAT("no error, where \"%s\" was expected", words));
    if (last_error.kind != kind || !strstr(last_error_text(), words))
        fail_test(file, line,
                  FORMAT("expected \"%s\" of kind %d, not \"%.250s\" of kind %d", words, kind,
                         last_error_text(), last_error.kind));
}

int start_test(void **state)
{
    *case_at_hand = '\0';
    error_catcher = nullptr;
    error_set_handler(handle_error);
    pool_set_host_check(nullptr);
    kernels = kernels_for(SIMD_AUTO);
    arena = arena_root((size_t)2 << 30);
    return 0;
}

int end_test(void **state)
{
    arena_destroy(arena);
    return 0;
}
