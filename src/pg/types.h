/* What each SQL type becomes, and which may stand in for which. */
#pragma once

#include "pg/host.h"

typedef enum {
    FORM_INT2,
    FORM_INT4,
    FORM_INT8,
    FORM_FLOAT4,
    FORM_FLOAT8,
    FORM_NUMERIC,
    FORM_BOOLEAN,
    FORM_MONEY,
    FORM_TIME,
    FORM_INTERVAL,
    FORM_DATE,
    FORM_TIMESTAMP,
    FORM_TEXT,
    FORM_LITERAL, /* an untyped one */
    FORM_PRINTED, /* known only by its text: enums, uuid, and all else */
    FORM_TSVECTOR,
} Form;

typedef struct ValueType {
    Oid oid;   /* as declared */
    Form form; /* of the value, or of its elements */
    Notation notation;
    bool is_feature; /* without being named in `categorical` */
    bool is_array;
    bool is_cast_to_array; /* a pgvector type */
    int16 length;
    bool is_by_value;
    char alignment;
    bool prints_by_cast;
    bool fixes_settings; /* while it is printed */
    FmgrInfo printer, array_cast;
} ValueType;

/* Looked-up functions live in the current memory context. */
void value_type_init(ValueType *type, Oid oid);

/* For labels, classes and groups, where an array or a tsvector is one value. */
void value_type_init_scalar(ValueType *type, Oid oid);

/* The column that the type makes. Text may turn out to hold something else. */
Column column_for_type(const char *name, const ValueType *type, bool is_categorical);

bool notation_converts(Notation from, const Column *to);
void require_convertible(const ValueType *type, const Column *column);

/* As "a number", for messages. */
const char *column_expects(const Column *column);

/* So that text does not depend on who prints it. Returns the level for AtEOXact_GUC(). */
int fix_output_settings(void);

/* As `value::text`, in the server's encoding. */
char *value_print(ValueType *type, Datum value);

static inline bool is_textual(Notation notation)
{
    return notation >= NOTATION_TEXT;
}
