#include "combine/search.h"

#include <stdlib.h>

#include "base/maths.h"

static bool is_call_of(const Syntax *syntax, const char *name)
{
    return syntax->kind == SYNTAX_CALL && strcmp(syntax->word, name) == 0;
}

static bool is_range(const Syntax *syntax)
{
    return is_call_of(syntax, "any") || is_call_of(syntax, "range") ||
           is_call_of(syntax, "log_range");
}

bool syntax_has_ranges(const Syntax *syntax)
{
    bool has_ranges = is_range(syntax);

    for (const Syntax *item = syntax->first_item; item; item = item->next)
        has_ranges |= syntax_has_ranges(item);
    return has_ranges;
}

[[noreturn]] static void fail_in_range(const Syntax *range, const char *hint, const char *problem)
{
    fail_at(range->source, range->offset, ERROR_ARGUMENT, hint,
            FORMAT("%s %s", range->word, problem));
}

/* Checks every choice, so that an error does not depend on the draw. */
static const Syntax *draw_choice(Arena *arena, Search *search, const Parameter *parameter,
                                 const Syntax *any)
{
    const Syntax *chosen = nullptr;
    int count = 0;

    for (const Syntax *item = any->first_item; item; item = item->next) {
        const Syntax *value = search_draw(arena, search, parameter, item);

        if (item->key)
            fail_in_range(any, "Write it as p=any(1, 2, 4).", "takes values, not parameters");
        if (parameter)
            setting_parse(arena, parameter, value);
        chosen = random_below(&search->random, ++count) == 0 ? value : chosen;
    }
    if (!chosen)
        fail_in_range(any, nullptr, "needs at least one value");
    return chosen;
}

static const Syntax *draw_number(Arena *arena, Search *search, const Parameter *parameter,
                                 const Syntax *range)
{
    const Syntax *first = range->first_item, *second = first ? first->next : nullptr;
    bool is_log = is_call_of(range, "log_range");

    if (!parameter || !second || second->next || first->key || second->key ||
        first->kind != SYNTAX_WORD || second->kind != SYNTAX_WORD)
        fail_in_range(range, "Use any for other values.", "takes two numbers, for a parameter");

    Setting low = setting_parse(arena, parameter, first);
    Setting high = setting_parse(arena, parameter, second);
    bool is_whole = parameter->type != PARAMETER_REAL && !low.is_fraction;

    if (low.word || high.word || low.number > high.number || (low.is_fraction && high.number > 1))
        fail_in_range(range, nullptr, "takes two numbers of one kind, the lower first");
    if (is_log && low.number <= 0)
        fail_in_range(range, nullptr, "must start above zero");

    double at = random_fraction(&search->random), end = high.number + is_whole;
    double drawn = is_log ? low.number * stable_exp(at * stable_log(end / low.number))
                          : low.number + at * (end - low.number);
    Bytes word = {arena};

    /* Three digits keep a trial's recipe readable. */
    drawn = is_whole ? floor(drawn) : strtod(FORMAT("%.3g", drawn), nullptr);
    low.number = CLAMP(drawn, low.number, high.number);
    low.items = &low.number;
    setting_print(parameter, &low, &word);
    return syntax_parse(arena, word.data);
}

const Syntax *search_draw(Arena *arena, Search *search, const Parameter *parameter,
                          const Syntax *syntax)
{
    if (!is_range(syntax))
        return syntax;
    if (!search)
        fail_in_range(syntax, "Write it as tune(svm(C=log_range(0.1, 100))).",
                      "can only be used inside tune");
    return is_call_of(syntax, "any") ? draw_choice(arena, search, parameter, syntax)
                                     : draw_number(arena, search, parameter, syntax);
}
