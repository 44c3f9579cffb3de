/*
 * A word is a run of letters and digits, case-folded and decomposed, so that every Unicode spelling
 * hashes alike. A symbol is a word by itself, and so is each letter of a script without spaces,
 * whose word pairs are then pairs of letters. A word with digits also gives a term for their count,
 * since phone numbers and prices seldom repeat.
 */
#include "data/tokenizer.h"

#include <utf8proc.h>

#include "base/hash.h"
#include "base/pool.h"
#include "data/hashed_text.h"

enum {
    LONGEST_DECOMPOSITION = 18,
    TERMS_A_LETTER = 6 * LONGEST_DECOMPOSITION,
    NULL_TERM = 1,
    DIGITS_TERM = 2,
};

static bool is_written_without_spaces(int32_t c)
{
    return (c >= 0x0E00 && c <= 0x109F) || /* Thai, Lao, Tibetan, Myanmar */
           (c >= 0x1780 && c <= 0x17FF) || /* Khmer */
           (c >= 0x3040 && c <= 0x30FF) || /* kana */
           (c >= 0x3400 && c <= 0x9FFF) || /* Han */
           (c >= 0x20000 && c <= 0x3FFFF);
}

static int32_t take_character(Text *text)
{
    int32_t c;
    size_t length = MAX(utf8proc_iterate((const uint8_t *)text->data, (long)text->length, &c), 1);

    text->data += length;
    text->length -= length;
    return c < 0 ? ' ' : c;
}

ALWAYS_INLINE void end_word(Tokenizer *t)
{
    if (!t->word)
        return;

    uint64_t word = hash_scramble(t->word);

    t->terms[t->count++] = word;
    if (t->previous_word)
        t->terms[t->count++] = hash_combine(t->previous_word, word);
    if (t->n_digits > 0)
        t->terms[t->count++] = hash_combine(DIGITS_TERM, t->n_digits);
    t->previous_word = word;
    t->word = 0;
    t->n_digits = 0;
    t->word_is_one_letter = false;
}

ALWAYS_INLINE void extend_word(Tokenizer *t, int32_t c)
{
    t->word = (t->word + (uint64_t)c) * 0x9e3779b97f4a7c15;
}

ALWAYS_INLINE void add_letter(Tokenizer *t, int32_t c, bool stands_alone)
{
    if (stands_alone || t->word_is_one_letter)
        end_word(t);
    extend_word(t, c);
    t->word_is_one_letter = stands_alone;
}

ALWAYS_INLINE void add_ascii(Tokenizer *t, int32_t c)
{
    if ((unsigned)((c | 32) - 'a') < 26) {
        add_letter(t, c | 32, false);
    } else if ((unsigned)(c - '0') < 10) {
        add_letter(t, c, false);
        t->n_digits += t->n_digits < 20;
    } else if (c == '!' || c == '?' || c == '$' || c == '%') {
        add_letter(t, c, true);
    } else {
        end_word(t);
    }
}

static void add_unicode(Tokenizer *t, int32_t character)
{
    int32_t parts[LONGEST_DECOMPOSITION];
    int boundary = 0;
    long n_parts = utf8proc_decompose_char(
        character, parts, LONGEST_DECOMPOSITION,
        UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE, &boundary);

    for (int i = 0; i < MIN(n_parts, LONGEST_DECOMPOSITION); i++) {
        int32_t c = parts[i];
        utf8proc_category_t category = utf8proc_category(c);

        if (c < 128)
            add_ascii(t, c);
        else if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME)
            extend_word(t, c);
        else if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO)
            add_letter(t, c, is_written_without_spaces(c));
        else if (category == UTF8PROC_CATEGORY_SO || category == UTF8PROC_CATEGORY_SC ||
                 category == UTF8PROC_CATEGORY_CN) /* unassigned ones are mostly new emoji */
            add_letter(t, c, true);
        else
            end_word(t);
    }
}

static void read_words(Tokenizer *t)
{
    Text rest = t->rest;

    while (rest.length > 0 && t->count < TERM_BATCH - TERMS_A_LETTER) {
        if ((unsigned char)*rest.data < 128) {
            rest.length--;
            add_ascii(t, *rest.data++);
        } else {
            t->rest = rest;
            add_unicode(t, take_character(&t->rest));
            rest = t->rest;
        }
    }
    t->rest = rest;
    if (rest.length == 0)
        end_word(t);
}

static void read_tags(Tokenizer *t)
{
    while (t->rest.length > 0 && t->count < TERM_BATCH) {
        size_t length = strnlen(t->rest.data, t->rest.length - 1);

        t->terms[t->count++] = hash_bytes(t->rest.data, length);
        t->rest = (Text){t->rest.data + length + 1, t->rest.length - length - 1};
    }
}

void tokenizer_start(Tokenizer *tokenizer, Text text, bool reads_tags)
{
    memset(tokenizer, 0, offsetof(Tokenizer, terms));
    tokenizer->rest = text;
    tokenizer->reads_tags = reads_tags;
}

bool tokenizer_next(Tokenizer *tokenizer)
{
    if (tokenizer->is_done)
        return false;
    check_cancel();
    tokenizer->count = 0;
    if (!tokenizer->rest.data) {
        tokenizer->terms[tokenizer->count++] = hash_scramble(NULL_TERM);
    } else if (text_is_hashed(tokenizer->rest)) {
        tokenizer->count = hashed_text_terms(tokenizer->rest, tokenizer->terms, TERM_BATCH);
        tokenizer->rest.length = 0;
    } else if (tokenizer->reads_tags) {
        read_tags(tokenizer);
    } else {
        read_words(tokenizer);
    }
    tokenizer->is_done = !tokenizer->rest.data || tokenizer->rest.length == 0;
    return true;
}

int count_words(Text text)
{
    enum { ENOUGH_HALVES = 40 };
    int halves = 0;
    bool in_word = false;

    while (text.length > 0 && halves < ENOUGH_HALVES) {
        int32_t c = take_character(&text);
        bool is_gap = c <= ' ' || (c < 128 && strchr(",;|/@", c));

        if (is_written_without_spaces(c))
            halves++;
        else if (!is_gap && !in_word)
            halves += 2;
        in_word = !is_gap;
    }
    return halves / 2;
}
