/* Text and numbers for a page. The page is ASCII, so that no change of encoding can harm it. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* The only way that users' text reaches a page. Very long text is cut short. */
void html_text(Bytes *page, const char *text);

/* As above, set apart as the name of something. */
void html_name(Bytes *page, const char *name);

/* Each of these lasts until the end of the enclosing block. NaN gives a dash. */
#define AS_NUMBER(number) format_number((char[ERROR_TEXT_SIZE]){}, number)
#define AS_COUNT(count) format_count((char[ERROR_TEXT_SIZE]){}, count)
#define AS_PERCENT(share) format_percent((char[ERROR_TEXT_SIZE]){}, share)

const char *format_number(char buffer[ERROR_TEXT_SIZE], double number);
const char *format_count(char buffer[ERROR_TEXT_SIZE], double count);
const char *format_percent(char buffer[ERROR_TEXT_SIZE], double share);

/* A card with a heading and a line on how to read it. `style` is its classes. */
void html_start_card(Bytes *page, const char *id, const char *style, const char *heading,
                     const char *caption);
void html_end_card(Bytes *page);

/* A table cell that is shaded from 0 to 1. */
void html_shaded_cell(Bytes *page, double depth, bool is_bad, const char *content);

extern const char page_style[];
