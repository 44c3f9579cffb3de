#include "base/parameter.h"

#include <stdlib.h>

static const char *words_of(const Parameter *parameter)
{
    return parameter->type == PARAMETER_BOOLEAN ? "true, false" : parameter->words;
}

static bool takes_numbers(const Parameter *parameter)
{
    return parameter->type != PARAMETER_BOOLEAN && parameter->type != PARAMETER_WORD;
}

static bool is_list(const Parameter *parameter)
{
    return parameter->type == PARAMETER_INTEGERS || parameter->type == PARAMETER_REALS;
}

const char *parameter_type_name(const Parameter *parameter)
{
    static const char *const names[] = {
        [PARAMETER_INTEGER] = "integer",
        [PARAMETER_REAL] = "real",
        [PARAMETER_COUNT_OR_FRACTION] = "count or fraction",
        [PARAMETER_BOOLEAN] = "boolean",
        [PARAMETER_WORD] = "word",
        [PARAMETER_INTEGERS] = "integer list",
        [PARAMETER_REALS] = "real list",
        [PARAMETER_RECIPE] = "recipe",
    };

    return names[parameter->type];
}

void parameter_print_range(const Parameter *parameter, Bytes *out)
{
    static const char *const nouns[] = {
        [PARAMETER_INTEGER] = "a whole number",
        [PARAMETER_REAL] = "a number",
        [PARAMETER_COUNT_OR_FRACTION] = "a fraction up to 1.0 or a whole number",
        [PARAMETER_INTEGERS] = "a list of whole numbers",
        [PARAMETER_REALS] = "a list of numbers",
    };

    if (parameter->type == PARAMETER_RECIPE) {
        put_text(out, "a recipe");
    } else if (!takes_numbers(parameter)) {
        put_text(out, "one of %s", words_of(parameter));
    } else {
        put_text(out, "%s from %.10g to %.10g", nouns[parameter->type], parameter->low,
                 parameter->high);
        if (parameter->words)
            put_text(out, ", or %s", parameter->words);
    }
}

[[noreturn]] static void fail_invalid(Arena *arena, const Parameter *parameter, const Syntax *value,
                                      const char *nearest)
{
    Bytes shown = {arena}, range = {arena};

    syntax_print(value, &shown);
    parameter_print_range(parameter, &range);
    fail_at(value->source, value->offset, ERROR_ARGUMENT,
            nearest ? FORMAT("Did you mean \"%s\"? It must be %s.", nearest, range.data)
                    : FORMAT("It must be %s.", range.data),
            FORMAT("invalid value \"%.100s\" for parameter \"%s\"", shown.data, parameter->name));
}

static bool parse_number(const Parameter *parameter, const Syntax *value, Setting *setting)
{
    char *end;
    double number = strtod(value->word, &end);

    if (value->kind != SYNTAX_WORD || *end || !takes_numbers(parameter))
        return false;
    setting->number = number;
    setting->is_fraction = parameter->type == PARAMETER_COUNT_OR_FRACTION &&
                           strpbrk(value->word, ".e") && number > 0 && number <= 1;
    if (setting->is_fraction)
        return true;
    if (parameter->type != PARAMETER_REAL && parameter->type != PARAMETER_REALS &&
        number != floor(number))
        return false;
    return number >= parameter->low && number <= parameter->high;
}

static Setting parse_list(Arena *arena, const Parameter *parameter, const Syntax *list)
{
    double items[MAX_MEMBERS];
    int count = 0;

    for (const Syntax *item = list->first_item; item; item = item->next) {
        Setting one;

        if (count == MAX_MEMBERS || item->key || !parse_number(parameter, item, &one))
            fail_invalid(arena, parameter, item, nullptr);
        items[count++] = one.number;
    }
    if (count == 0)
        fail_invalid(arena, parameter, list, nullptr);
    return (Setting){.n_items = count, .items = NEW_COPY(arena, double, items, count)};
}

Setting setting_parse(Arena *arena, const Parameter *parameter, const Syntax *value)
{
    Setting setting = {};
    Suggestion suggestion = {value->word};

    if (is_list(parameter) && value->kind == SYNTAX_LIST)
        return parse_list(arena, parameter, value);
    if (parse_number(parameter, value, &setting)) {
        setting.n_items = 1;
        setting.items = is_list(parameter) ? NEW_COPY(arena, double, &setting.number, 1) : nullptr;
        return setting;
    }
    for (const char *at = words_of(parameter); at && *at && value->kind == SYNTAX_WORD;) {
        size_t length = strcspn(at, ",");

        if (strlen(value->word) == length && strncmp(at, value->word, length) == 0)
            return (Setting){.word = value->word};
        suggestion_consider(&suggestion, arena_string(arena, at, length));
        at += length + strspn(at + length, ", ");
    }
    fail_invalid(arena, parameter, value, suggestion.nearest);
}

static void print_number(double number, Bytes *out)
{
    const char *brief = FORMAT("%.15g", number);

    put_text(out, "%s", strtod(brief, nullptr) == number ? brief : FORMAT("%.17g", number));
}

void setting_print(const Parameter *parameter, const Setting *setting, Bytes *out)
{
    if (setting->word) {
        put_text(out, "%s", setting->word);
    } else if (is_list(parameter)) {
        for (int i = 0; i < setting->n_items; i++) {
            put_text(out, i == 0 ? "[" : ", ");
            print_number(setting->items[i], out);
        }
        put_text(out, "]");
    } else {
        print_number(setting->number, out);
        if (setting->is_fraction && setting->number == 1)
            put_text(out, ".0");
    }
}
