#include "combine/portfolio.h"

#include "combine/recipe.h"

void add_default_members(Recipe *ensemble, const Shape *shape)
{
    recipe_add_member(shape->arena, ensemble,
                      "gradient_boosting(learning_rate=0.05, max_features=0.5)");
    recipe_add_member(shape->arena, ensemble, "extra_trees");
    recipe_add_member(shape->arena, ensemble,
                      shape->label->n_classes > 0 ? "logistic_regression" : "ridge");
    recipe_add_member(shape->arena, ensemble, "mlp");
}
