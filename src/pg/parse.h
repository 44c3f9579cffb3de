/* Numbers and instants written as text. PostgreSQL does the parsing, and no setting affects it. */
#pragma once

#include "pg/host.h"

#define NO_BREAK_SPACE "\xC2\xA0"

/* Blank text becomes NULL. */
static inline Text text_trimmed(Text text)
{
    while (text.length > 0) {
        const char *end = text.data + text.length;

        if ((unsigned char)end[-1] <= ' ')
            text.length--;
        else if ((unsigned char)*text.data <= ' ')
            text = (Text){text.data + 1, text.length - 1};
        else if (text.length >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0)
            text.length -= 2;
        else if (text.length >= 2 && memcmp(text.data, NO_BREAK_SPACE, 2) == 0)
            text = (Text){text.data + 2, text.length - 2};
        else
            return text;
    }
    return (Text){};
}

/* NA, ? and the like. */
bool is_missing_marker(Text text);

/*
 * False if the text is not a value of that notation. An instant is seconds since 1970, and is in
 * UTC unless it has an offset. Only a bad amount of money or a bad interval raises an error.
 */
bool parse_number(Text text, Notation notation, double *number);

bool is_clock_time(Text text);

/* Reads "{1,2}" or "[1,2]" into room for `room` numbers. Returns the length, or -1. */
int parse_vector(Text text, double *numbers, int room);

double seconds_of_timestamp(Timestamp timestamp);
double seconds_of_interval(const Interval *interval);
double amount_of_money(int64 cents);

/* Fills in the other parts from parts[INSTANT_SECONDS]. */
void fill_calendar_parts(double parts[INSTANT_PARTS]);
