#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Catcher {
    jmp_buf resume;
    Error *error;
} Catcher;

static thread_local Catcher *innermost;
static void (*host_handler)(const Error *error);

void error_set_handler(void (*handler)(const Error *error))
{
    host_handler = handler;
}

bool attempt(void (*body)(void *context), void *context, Error *error)
{
    Catcher *outer = innermost;
    Catcher catcher;

    catcher.error = error;
    innermost = &catcher;
    if (setjmp(catcher.resume) != 0) {
        innermost = outer;
        return false;
    }
    body(context);
    innermost = outer;
    return true;
}

void error_raise(const Error *error)
{
    if (innermost) {
        *innermost->error = *error;
        longjmp(innermost->resume, 1);
    }
    host_handler(error);
    abort();
}

void fail_with(ErrorKind kind, const char *detail, const char *hint, const char *format, ...)
{
    Error error = {.kind = kind};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    format_into(error.detail, "%s", detail ? detail : "");
    format_into(error.hint, "%s", hint ? hint : "");
    error_raise(&error);
}

const char *format_into(char buffer[ERROR_TEXT_SIZE], const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(buffer, ERROR_TEXT_SIZE, format, arguments);
    va_end(arguments);
    return buffer;
}
