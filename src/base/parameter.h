/* Parameter tables. One entry drives parsing, range errors, printing and ens_learners(). */
#pragma once

#include "base/syntax.h"

typedef enum {
    PARAMETER_INTEGER,
    PARAMETER_REAL,
    PARAMETER_COUNT_OR_FRACTION, /* 1 is one and 1.0 is all, as in scikit-learn */
    PARAMETER_BOOLEAN,
    PARAMETER_WORD,
    PARAMETER_INTEGERS,
    PARAMETER_REALS,
    PARAMETER_RECIPE,
} ParameterType;

typedef struct Parameter {
    const char *name; /* NULL ends a table */
    ParameterType type;
    const char *default_value;
    double low, high;
    const char *words; /* that it takes besides, as "a, b, c"; or NULL */
    const char *description;
    const char *search; /* what tune tries when it is given no ranges; or NULL */
} Parameter;

typedef struct Setting {
    const char *word; /* NULL for a number or a list */
    double number;
    bool is_fraction;
    int n_items;
    const double *items;
} Setting;

/* For any type but a recipe. */
Setting setting_parse(Arena *arena, const Parameter *parameter, const Syntax *value);

/* Prints what parses back to the same setting. */
void setting_print(const Parameter *parameter, const Setting *setting, Bytes *out);

const char *parameter_type_name(const Parameter *parameter);

/* Prints the values that it takes, as "a whole number from 1 to 10, or auto". */
void parameter_print_range(const Parameter *parameter, Bytes *out);
