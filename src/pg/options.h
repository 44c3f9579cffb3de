/* The arguments that all fitting functions share, as a JSON object. */
#pragma once

#include "pg/row_reader.h"

#include "data/table.h"

/* Fails for an unknown key or a value of the wrong type. NULL gives the defaults. */
Arguments arguments_of_options(Jsonb *options);

/* In UTF-8: those that a model's schema does not tell. Equal arguments give equal text. */
const char *options_of_fit(const Arguments *arguments, const RowReader *reader, const Table *table);

Jsonb *jsonb_of_string(const char *json);
const char *string_of_jsonb(Jsonb *json);
