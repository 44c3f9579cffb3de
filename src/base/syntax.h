/* The grammar of recipes, which knows nothing of learners. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

typedef enum {
    SYNTAX_WORD, /* a name or a number, bare or quoted */
    SYNTAX_CALL, /* name(items) */
    SYNTAX_LIST, /* [items] or (items) */
} SyntaxKind;

typedef struct Syntax {
    SyntaxKind kind;
    const char *word; /* in lower case */
    const char *key;  /* the name before "=", or NULL */
    struct Syntax *first_item, *next;
    const char *source; /* the whole text, for errors */
    int offset, key_offset;
} Syntax;

const Syntax *syntax_parse(Arena *arena, const char *source);

/* Prints with uniform spacing and no quotes. */
void syntax_print(const Syntax *syntax, Bytes *out);

/* Fails with a detail that points at that offset of the source. */
[[noreturn]] void fail_at(const char *source, int offset, ErrorKind kind, const char *hint,
                          const char *message);

/* Finds the candidate that a misspelt word is nearest to. */
typedef struct Suggestion {
    const char *word;
    const char *nearest; /* NULL while no candidate is near */
    int distance;
} Suggestion;

void suggestion_consider(Suggestion *suggestion, const char *candidate);

/* The host supplies the edit distance. Without one, nothing is suggested. */
void suggestion_set_distance(int (*distance)(const char *a, const char *b));
