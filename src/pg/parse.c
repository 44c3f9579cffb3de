#include "pg/parse.h"

#include "utils/builtins.h"
#include "utils/cash.h"

enum { LONGEST_VALUE = 400 };

static const double UNIX_TO_POSTGRES_SECONDS =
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

/* Only a year in front, and no named zone, is safe from DateStyle and the zone abbreviations. */
static bool parse_instant(const char *string, double *seconds)
{
    size_t year_digits = strspn(string, "0123456789");
    const char *rest = string + strspn(string, "0123456789-/:+. TZ");
    struct pg_tm tm;
    fsec_t microseconds;
    Timestamp timestamp;
    int zone = 0;

    if (strcmp(string, "infinity") == 0 || strcmp(string, "-infinity") == 0) {
        *seconds = *string == '-' ? -INFINITY : INFINITY;
        return true;
    }
    if (year_digits < 4 || (string[year_digits] != '-' && string[year_digits] != '/') ||
        (*rest && strcmp(rest, "BC") != 0 && strcmp(rest, "UTC") != 0))
        return false;

    /* Asking for the zone first would give text without one the connection's. */
    if (!(decode_instant(string, &tm, &microseconds, NULL) ||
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
        return try_float8in(string, number);
    default: /* strtod also takes hexadecimal, which in a table is a code */
        return !strpbrk(string, "xX") && try_float8in(string, number);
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
