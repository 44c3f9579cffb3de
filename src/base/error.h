/*
 * Errors unwind with longjmp. Nothing needs cleaning up on the way, since all memory belongs to
 * arenas. Outside any attempt(), the host's handler takes the error, and must not return.
 */
#pragma once

#include "base/common.h"

typedef enum {
    ERROR_ARGUMENT,
    ERROR_SYNTAX,
    ERROR_DATA,
    ERROR_LIMIT,
    ERROR_MEMORY,
    ERROR_CORRUPT,
    ERROR_UNSUPPORTED,
    ERROR_CANCELLED,
    ERROR_INTERNAL,
} ErrorKind;

enum { ERROR_TEXT_SIZE = 400 };

typedef struct Error {
    ErrorKind kind;
    char message[ERROR_TEXT_SIZE];
    char detail[ERROR_TEXT_SIZE];
    char hint[ERROR_TEXT_SIZE];
} Error;

void error_set_handler(void (*handler)(const Error *error));

/* Runs body. If it fails, fills in the error and returns false. */
bool attempt(void (*body)(void *context), void *context, Error *error);

[[noreturn]] void error_raise(const Error *error);

/* The detail and the hint may be NULL. */
[[noreturn]] void fail_with(ErrorKind kind, const char *detail, const char *hint,
                            const char *format, ...) PRINTF_LIKE(4);
#define fail(kind, ...) fail_with(kind, nullptr, nullptr, __VA_ARGS__)

/* A formatted string that lasts until the end of the enclosing block. */
#define FORMAT(...) format_into((char[ERROR_TEXT_SIZE]){}, __VA_ARGS__)
const char *format_into(char buffer[ERROR_TEXT_SIZE], const char *format, ...) PRINTF_LIKE(2);
