#include "base/syntax.h"

enum { MAX_SYNTAX_DEPTH = 2 * MAX_RECIPE_DEPTH + 2, EXCERPT_BYTES = 40 };

typedef struct Parser {
    Arena *arena;
    const char *source;
    int at;
} Parser;

static int (*edit_distance)(const char *a, const char *b);

void suggestion_set_distance(int (*distance)(const char *a, const char *b))
{
    edit_distance = distance;
}

void suggestion_consider(Suggestion *suggestion, const char *candidate)
{
    if (!edit_distance)
        return;

    int distance = edit_distance(suggestion->word, candidate);
    bool is_near = 2 * (size_t)distance <= strlen(candidate) || strstr(candidate, suggestion->word);

    if (is_near && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}

void fail_at(const char *source, int offset, ErrorKind kind, const char *hint, const char *message)
{
    int position = 1, shown = (int)strnlen(source + offset, EXCERPT_BYTES);

    for (int i = 0; i < offset; i++)
        position += (source[i] & 0xC0) != 0x80;
    while ((source[offset + shown] & 0xC0) == 0x80)
        shown--;
    fail_with(kind,
              shown == 0 ? "At the end of the recipe."
                         : FORMAT("At character %d of the recipe: %.*s%s", position, shown,
                                  source + offset, source[offset + shown] ? "..." : ""),
              hint, "%s", message);
}

[[noreturn]] static void fail_expecting(const Parser *parser, const char *what)
{
    fail_at(parser->source, parser->at, ERROR_SYNTAX, nullptr,
            FORMAT("syntax error in recipe: expected %s", what));
}

static char peek(Parser *parser)
{
    parser->at += (int)strspn(parser->source + parser->at, " \t\r\n");
    return parser->source[parser->at];
}

static bool accept(Parser *parser, char wanted)
{
    bool found = peek(parser) == wanted;

    parser->at += found;
    return found;
}

static const char *parse_word(Parser *parser)
{
    char quote = peek(parser);
    bool is_quoted = quote == '\'' || quote == '"';
    const char *start = parser->source + parser->at + is_quoted;
    size_t length = strcspn(start, is_quoted ? (char[]){quote, 0} : " \t\r\n()[],='\"");

    if (length == 0)
        fail_expecting(parser, "a name or a value");
    parser->at += (int)length + is_quoted;
    if (is_quoted && !accept(parser, quote))
        fail_expecting(parser, "a closing quote");

    char *word = arena_string(parser->arena, start, length);

    for (char *c = word; *c; c++)
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
    return word;
}

static Syntax *parse_value(Parser *parser, int depth);

static Syntax *parse_items(Parser *parser, char closer, int depth)
{
    Syntax *first = nullptr, **last = &first;

    while (!accept(parser, closer)) {
        Syntax *item = parse_value(parser, depth + 1);

        if (item->kind == SYNTAX_WORD && accept(parser, '=')) {
            const Syntax *key = item;

            item = parse_value(parser, depth + 1);
            item->key = key->word;
            item->key_offset = key->offset;
        }
        *last = item;
        last = &item->next;
        if (!accept(parser, ',') && peek(parser) != closer)
            fail_expecting(parser, FORMAT("\",\" or \"%c\"", closer));
    }
    return first;
}

static Syntax *parse_value(Parser *parser, int depth)
{
    Syntax *value = NEW_ZEROED(parser->arena, Syntax, 1);
    char opener = peek(parser);

    value->source = parser->source;
    value->offset = parser->at;
    if (depth > MAX_SYNTAX_DEPTH)
        fail_at(parser->source, parser->at, ERROR_LIMIT, nullptr,
                FORMAT("recipe is nested more than %d deep", MAX_RECIPE_DEPTH));
    if (accept(parser, '[') || accept(parser, '(')) {
        value->kind = SYNTAX_LIST;
        value->word = "";
        value->first_item = parse_items(parser, opener == '[' ? ']' : ')', depth);
        return value;
    }
    value->word = parse_word(parser);
    if (accept(parser, '(')) {
        value->kind = SYNTAX_CALL;
        value->first_item = parse_items(parser, ')', depth);
    }
    return value;
}

const Syntax *syntax_parse(Arena *arena, const char *source)
{
    Parser parser = {arena, source, 0};

    if (strlen(source) > MAX_RECIPE_BYTES)
        fail(ERROR_LIMIT, "recipe is %zu bytes long, and the limit is %d", strlen(source),
             MAX_RECIPE_BYTES);

    const Syntax *syntax = parse_value(&parser, 0);

    if (peek(&parser))
        fail_expecting(&parser, "the end");
    return syntax;
}

void syntax_print(const Syntax *syntax, Bytes *out)
{
    put_text(out, "%s", syntax->word);
    if (syntax->kind != SYNTAX_LIST && !syntax->first_item)
        return;
    put_text(out, syntax->kind == SYNTAX_LIST ? "[" : "(");
    for (const Syntax *item = syntax->first_item; item; item = item->next) {
        if (item->key)
            put_text(out, "%s=", item->key);
        syntax_print(item, out);
        if (item->next)
            put_text(out, ", ");
    }
    put_text(out, syntax->kind == SYNTAX_LIST ? "]" : ")");
}
