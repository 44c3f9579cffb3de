#include "pg/parse.h"

#include "utils/builtins.h"
#include "utils/cash.h"

enum { LONGEST_VALUE = 400 };

static const char DIGITS[] = "0123456789", MINUS_SIGN[] = "\xE2\x88\x92";

static constexpr double UNIX_TO_POSTGRES_SECONDS =
    (double)(POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY;

static bool copy_terminated(Text text, char buffer[LONGEST_VALUE])
{
    if (text.length == 0 || text.length >= LONGEST_VALUE)
        return false;
    memcpy(buffer, text.data, text.length);
    buffer[text.length] = '\0';
    return true;
}

bool is_missing_marker(Text text)
{
    static const char *const markers[] = {"na",   "n/a", "#n/a", "<na>", "nan", "nat", "null",
                                          "none", "\\n", "?",    "-",    "--",  "."};

    for (int i = 0; i < COUNT_OF(markers); i++)
        if (strlen(markers[i]) == text.length &&
            pg_strncasecmp(markers[i], text.data, text.length) == 0)
            return true;
    return false;
}

double seconds_of_timestamp(Timestamp timestamp)
{
    return TIMESTAMP_IS_NOBEGIN(timestamp) ? -INFINITY
           : TIMESTAMP_IS_NOEND(timestamp)
               ? INFINITY
               : (double)timestamp / USECS_PER_SEC + UNIX_TO_POSTGRES_SECONDS;
}

/* A month is 30 days, as when PostgreSQL compares intervals. */
double seconds_of_interval(const Interval *interval)
{
    return (double)interval->time / USECS_PER_SEC +
           (interval->day + (double)interval->month * DAYS_PER_MONTH) * SECS_PER_DAY;
}

double amount_of_money(int64 cents)
{
    return (double)cents / 100;
}

void fill_calendar_parts(double parts[INSTANT_PARTS])
{
    double days = floor(parts[INSTANT_SECONDS] / SECS_PER_DAY);
    int year, month, day;

    if (!(days >= -UNIX_EPOCH_JDATE && days < DATE_END_JULIAN - UNIX_EPOCH_JDATE)) {
        for (int part = INSTANT_SECONDS + 1; part < INSTANT_PARTS; part++)
            parts[part] = NAN;
        return;
    }

    int julian = (int)days + UNIX_EPOCH_JDATE;
    double hours = (parts[INSTANT_SECONDS] - days * SECS_PER_DAY) / SECS_PER_HOUR;

    j2date(julian, &year, &month, &day);
    parts[INSTANT_DAY_OF_YEAR] = julian - date2j(year, 1, 1);
    parts[INSTANT_DAY_OF_MONTH] = day;
    parts[INSTANT_TIME_OF_DAY] = hours;
    parts[INSTANT_WEEKDAY] = j2day(julian);
    parts[INSTANT_MONTH] = month - 1;
    parts[INSTANT_HOUR] = CLAMP(floor(hours), 0, HOURS_PER_DAY - 1);
}

static bool decode_instant(const char *string, struct pg_tm *tm, fsec_t *microseconds, int *zone)
{
    char work[LONGEST_VALUE + MAXDATEFIELDS], *fields[MAXDATEFIELDS];
    int types[MAXDATEFIELDS], n_fields;

    return ParseDateTime(string, work, sizeof work, fields, types, MAXDATEFIELDS, &n_fields) == 0 &&
           try_decode_date_time(fields, types, n_fields, tm, microseconds, zone);
}

/* What PostgreSQL takes a word of a date for. Of the zones, only UTC's names are known. */
static int kind_of_word(const char *word, size_t length)
{
    char lower[TOKMAXLEN + 1] = "";
    int unused;

    if (length > TOKMAXLEN)
        return UNKNOWN_FIELD;
    for (size_t i = 0; i < length; i++)
        lower[i] = (char)pg_ascii_tolower(word[i]);
    return strcmp(lower, "z") == 0 || strcmp(lower, "utc") == 0 || strcmp(lower, "gmt") == 0
               ? TZ
               : DecodeSpecial(0, lower, &unused);
}

/*
 * DateStyle and the zone abbreviations have no say if no zone is named, and the year is in full and
 * either comes first or goes with the name of a month.
 */
static bool is_unambiguous_instant(const char *string)
{
    size_t lead = strspn(string, DIGITS);
    bool has_year = false, names_month = false;

    for (const char *at = string; *at;) {
        size_t n_digits = strspn(at, DIGITS), n_letters = 0;

        while ((unsigned)((at[n_letters] | ' ') - 'a') < 26)
            n_letters++;
        if (n_letters > 0) {
            int kind = kind_of_word(at, n_letters);

            if (kind != MONTH && kind != DOW && kind != AMPM && kind != ADBC && kind != ISOTIME &&
                kind != TZ)
                return false;
            names_month |= kind == MONTH;
        } else if (n_digits == 0 && !strchr("-/:+., ", *at)) {
            return false;
        }
        has_year |= n_digits == 4 && (!memchr(string, ':', at - string) || at[-1] == ' ');
        at += Max(n_digits + n_letters, 1);
    }
    return (has_year && names_month) || (lead >= 4 && (string[lead] == '-' || string[lead] == '/'));
}

static bool parse_instant(const char *string, double *seconds)
{
    struct pg_tm tm;
    fsec_t microseconds;
    Timestamp timestamp;
    int zone = 0;

    if (strcmp(string, "infinity") == 0 || strcmp(string, "-infinity") == 0) {
        *seconds = *string == '-' ? -INFINITY : INFINITY;
        return true;
    }
    if (!is_unambiguous_instant(string))
        return false;

    /* Asking for the zone first would give text without one the connection's. */
    if (!(decode_instant(string, &tm, &microseconds, nullptr) ||
          decode_instant(string, &tm, &microseconds, &zone)) ||
        tm2timestamp(&tm, microseconds, &zone, &timestamp) != 0)
        return false;
    *seconds = seconds_of_timestamp(timestamp);
    return true;
}

bool is_clock_time(Text text)
{
    char string[LONGEST_VALUE], *fields[MAXDATEFIELDS], work[LONGEST_VALUE + MAXDATEFIELDS];
    int types[MAXDATEFIELDS], n_fields;

    return copy_terminated(text, string) && strspn(string, "0123456789:.") == text.length &&
           strchr(string, ':') &&
           ParseDateTime(string, work, sizeof work, fields, types, MAXDATEFIELDS, &n_fields) == 0 &&
           try_decode_time(fields, types, n_fields);
}

static bool parse_decimal(char *string, double *number)
{
    if (strncmp(string, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
        string += strlen(MINUS_SIGN) - 1;
        *string = '-';
    }

    /* strtod also takes hexadecimal, which in a table is a code. */
    return !strpbrk(string, "xX") && try_float8in(string, number);
}

bool parse_number(Text text, Notation notation, double *number)
{
    char string[LONGEST_VALUE];
    bool truth;

    if (!copy_terminated(text, string))
        return false;
    switch (notation) {
    case NOTATION_INSTANT:
        return parse_instant(string, number);
    case NOTATION_DURATION:
        *number = seconds_of_interval(DatumGetIntervalP(
            DirectFunctionCall3(interval_in, CStringGetDatum(string_to_server(string)),
                                ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1))));
        return true;
    case NOTATION_MONEY:
        *number = amount_of_money(
            DatumGetCash(DirectFunctionCall1(cash_in, CStringGetDatum(string_to_server(string)))));
        return true;
    case NOTATION_BOOLEAN:
        if (parse_bool(string, &truth)) {
            *number = truth;
            return true;
        }
        return parse_decimal(string, number);
    default:
        return parse_decimal(string, number);
    }
}

int parse_vector(Text text, double *numbers, int room)
{
    const char *end = text.data + text.length - 1;
    int count = 0;

    if (text.length < 3 ||
        !((*text.data == '{' && *end == '}') || (*text.data == '[' && *end == ']')))
        return -1;
    for (const char *at = text.data + 1; at <= end; count++) {
        const char *comma = memchr(at, ',', end - at), *stop = comma ? comma : end;
        Text element = text_trimmed((Text){at, stop - at});
        double number = NAN;

        if (!parse_number(element, NOTATION_NUMBER, &number) && !is_missing_marker(element))
            return -1;
        if (count < room)
            numbers[count] = is_missing_marker(element) ? NAN : number;
        at = stop + 1;
    }
    return count;
}
