#include "base/bytes.h"

#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <utf8proc.h>

#include "base/error.h"

void put_int(Bytes *bytes, int value)
{
    PUT(bytes, int32_t, value);
}

void put_string(Bytes *bytes, const char *text)
{
    put_int(bytes, (int)strlen(text));
    put_bytes(bytes, text, strlen(text));
}

void put_text(Bytes *bytes, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t length = vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);

    char *place = bytes_extend(bytes, length);

    va_start(arguments, format);
    vsnprintf(place, length + 1, format, arguments);
    va_end(arguments);
}

void put_and_release(Bytes *bytes, Bytes *other)
{
    put_bytes(bytes, other->data, other->length);
    arena_release(other->arena, other->data);
    *other = (Bytes){other->arena};
}

void fail_malformed(const char *what)
{
    fail_with(ERROR_CORRUPT, FORMAT("%s.", what), nullptr, "model is malformed");
}

int get_int(Reader *reader, int low, int high)
{
    int32_t value = GET(reader, int32_t);

    require(value >= low && value <= high, "A number is out of range");
    return value;
}

int get_count(Reader *reader, int low, int high)
{
    int count = get_int(reader, low, high);

    require(count <= reader->end - reader->next, "A count exceeds the model's size");
    return count;
}

double get_double(Reader *reader)
{
    double value = GET(reader, double);

    require(isfinite(value), "A number is not finite");
    return value;
}

float *get_floats(Reader *reader, size_t count)
{
    const char *stored = get_bytes(reader, count * sizeof(float));
    float *values = NEW_COPY(reader->arena, float, stored, count);
    int all_finite = 1;

    for (size_t i = 0; i < count; i++)
        all_finite &= fabsf(values[i]) <= FLT_MAX;
    require(all_finite, "A number is not finite");
    return values;
}

double *get_doubles(Reader *reader, size_t count)
{
    double *values = NEW(reader->arena, double, count);

    for (size_t i = 0; i < count; i++)
        values[i] = get_double(reader);
    return values;
}

void put_matrix(Bytes *bytes, const float *matrix, size_t n_rows, size_t n_columns, size_t stride)
{
    for (size_t row = 0; row < n_rows; row++)
        PUT_ARRAY(bytes, matrix + row * stride, n_columns);
}

float *get_matrix(Reader *reader, size_t n_rows, size_t n_columns, size_t stride)
{
    float *packed = get_floats(reader, n_rows * n_columns);
    float *matrix = NEW_ZEROED(reader->arena, float, n_rows *stride);

    for (size_t row = 0; row < n_rows; row++)
        memcpy(matrix + row * stride, packed + row * n_columns, n_columns * sizeof(float));
    arena_release(reader->arena, packed);
    return matrix;
}

char *get_string(Reader *reader)
{
    int length = get_count(reader, 0, INT32_MAX);
    const char *text = get_bytes(reader, length);

    for (int at = 0; at < length;) {
        int32_t character;

        at += (int)utf8proc_iterate((const uint8_t *)text + at, length - at, &character);
        require(character > 0, "A name is not valid UTF-8");
    }
    return arena_string(reader->arena, text, length);
}
