/* A growing byte string, and a reader that checks every bound. Numbers are little-endian. */
#pragma once

#include "base/arena.h"

typedef struct Bytes {
    Arena *arena;
    char *data;
    size_t length, capacity;
} Bytes;

/* Lengthens the string, and returns the new part. */
static inline char *bytes_extend(Bytes *bytes, size_t length)
{
    RESERVE(bytes->arena, bytes->data, bytes->capacity, bytes->length + length + 1);
    bytes->length += length;
    return bytes->data + bytes->length - length;
}

static inline void put_bytes(Bytes *bytes, const void *data, size_t length)
{
    if (length > 0)
        memcpy(bytes_extend(bytes, length), data, length);
}

#define PUT(bytes, type, value) put_bytes(bytes, &(type){(type)(value)}, sizeof(type))
#define PUT_ARRAY(bytes, items, count) put_bytes(bytes, items, (size_t)(count) * sizeof *(items))

void put_int(Bytes *bytes, int value);
void put_string(Bytes *bytes, const char *text);

/* Appends text, and keeps the string terminated. */
void put_text(Bytes *bytes, const char *format, ...) PRINTF_LIKE(2);

/* Appends another string, and frees it. */
void put_and_release(Bytes *bytes, Bytes *other);

typedef struct Reader {
    Arena *arena; /* holds what is copied out */
    const char *next, *end;
} Reader;

[[noreturn]] void fail_malformed(const char *what);

static inline void require(bool holds, const char *what)
{
    if (!holds)
        fail_malformed(what);
}

static inline const char *get_bytes(Reader *reader, size_t length)
{
    require(length <= (size_t)(reader->end - reader->next), "A part runs past the end");
    reader->next += length;
    return reader->next - length;
}

static inline void *get_into(Reader *reader, void *value, size_t size)
{
    return memcpy(value, get_bytes(reader, size), size);
}

#define GET(reader, type) (*(type *)get_into(reader, &(type){}, sizeof(type)))

/* These refuse numbers that are out of range or not finite, and text that is not UTF-8. */
int get_int(Reader *reader, int low, int high);
double get_double(Reader *reader);
double *get_doubles(Reader *reader, size_t count);
float *get_floats(Reader *reader, size_t count);
char *get_string(Reader *reader);

/* A matrix whose rows are stored end to end, and held `stride` apart with zeros between. */
void put_matrix(Bytes *bytes, const float *matrix, size_t n_rows, size_t n_columns, size_t stride);
float *get_matrix(Reader *reader, size_t n_rows, size_t n_columns, size_t stride);

/* A count of items, each of which takes at least a byte of what is left. */
int get_count(Reader *reader, int low, int high);
