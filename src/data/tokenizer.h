/* Splits text into hashed terms, with no locale and no allocation. */
#pragma once

#include "data/schema.h"

enum { TERM_BATCH = 256 };

typedef struct Tokenizer {
    Text rest;
    bool reads_tags, is_done;
    uint64_t word, previous_word; /* zero for none */
    int n_digits;
    bool word_is_one_letter;
    int count;
    uint64_t terms[TERM_BATCH];
} Tokenizer;

void tokenizer_start(Tokenizer *tokenizer, Text text, bool reads_tags);

/* Fills `terms` with the next batch. False at the end. NULL text is a term of its own. */
bool tokenizer_next(Tokenizer *tokenizer);

/*
 * Words as spaces part them, or the marks of lists, paths and addresses. In a script without
 * spaces, two letters count as one.
 */
int count_words(Text text);
