#include "analyze/roster.h"

Roster roster_of(Arena *arena, const Predictor *predictor)
{
    Roster roster = {};
    size_t capacity = 0, dropped_capacity = 0;
    const char *last_name = predictor->recipe_as_given;
    int level = 1;

    for (const Ensemble *e = ensemble_of(predictor->root); e;
         e = ensemble_of(e->meta.model), level++) {
        RESERVE(arena, roster.parts, capacity, roster.count + e->n_members);
        for (int m = 0; m < e->n_members; m++)
            roster.parts[roster.count++] = (Part){level, e->members[m]};
        RESERVE(arena, roster.dropped, dropped_capacity, roster.n_dropped + e->n_dropped);
        for (int m = 0; m < e->n_dropped; m++)
            roster.dropped[roster.n_dropped++] = (Part){level, e->dropped[m]};
        last_name = e->meta_name;
    }
    RESERVE(arena, roster.parts, capacity, roster.count + 1);
    roster.parts[roster.count++] = (Part){level, member_named(last_name, NAN)};
    return roster;
}

double part_prediction(const Predictor *predictor, const Part *part, int k)
{
    return part->member.prediction
               ? label_restore(&predictor->schema.label, part->member.prediction[k])
               : predictor->prediction[k];
}
