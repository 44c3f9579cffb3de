\echo Use "CREATE EXTENSION ensemble" to load this file. \quit

-- No function is STRICT: a NULL model or source is an error, not a NULL result.
-- The C code finds the arguments of those that read a source by their names.

-- Fitting. VOLATILE, so that the planner never trains a model just to estimate a cost.

CREATE FUNCTION ens_fit(
    source regclass, label_col text, recipe text,
    features text[] DEFAULT NULL, exclude text[] DEFAULT NULL, categorical text[] DEFAULT NULL,
    task text DEFAULT NULL, weight_col text DEFAULT NULL, class_weight "any" DEFAULT NULL::text,
    positive_class "any" DEFAULT NULL::text, group_col text DEFAULT NULL,
    time_col text DEFAULT NULL, seed bigint DEFAULT 0)
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_fit IS 'train a model from a recipe';

CREATE FUNCTION ens_blend_fit(
    source regclass, label_col text, models text[] DEFAULT NULL, meta text DEFAULT NULL,
    holdout float8 DEFAULT 0.2, passthrough boolean DEFAULT true,
    use_probabilities boolean DEFAULT true, refit boolean DEFAULT false,
    features text[] DEFAULT NULL, exclude text[] DEFAULT NULL, categorical text[] DEFAULT NULL,
    task text DEFAULT NULL, weight_col text DEFAULT NULL, class_weight "any" DEFAULT NULL::text,
    positive_class "any" DEFAULT NULL::text, group_col text DEFAULT NULL,
    time_col text DEFAULT NULL, seed bigint DEFAULT 0)
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_blend_fit IS 'train models, and a meta-model on a holdout';

CREATE FUNCTION ens_stack_fit(
    source regclass, label_col text, models text[] DEFAULT NULL, meta text DEFAULT NULL,
    folds integer DEFAULT 5, passthrough boolean DEFAULT false,
    use_probabilities boolean DEFAULT true,
    features text[] DEFAULT NULL, exclude text[] DEFAULT NULL, categorical text[] DEFAULT NULL,
    task text DEFAULT NULL, weight_col text DEFAULT NULL, class_weight "any" DEFAULT NULL::text,
    positive_class "any" DEFAULT NULL::text, group_col text DEFAULT NULL,
    time_col text DEFAULT NULL, seed bigint DEFAULT 0)
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_stack_fit IS 'train models, and a meta-model on their folds';

CREATE FUNCTION ens_vote_fit(
    source regclass, label_col text, models text[] DEFAULT NULL, voting text DEFAULT 'soft',
    weights float8[] DEFAULT NULL,
    features text[] DEFAULT NULL, exclude text[] DEFAULT NULL, categorical text[] DEFAULT NULL,
    task text DEFAULT NULL, weight_col text DEFAULT NULL, class_weight "any" DEFAULT NULL::text,
    positive_class "any" DEFAULT NULL::text, group_col text DEFAULT NULL,
    time_col text DEFAULT NULL, seed bigint DEFAULT 0)
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_vote_fit IS 'train models that vote';

CREATE FUNCTION ens_cross_validate(
    source regclass, label_col text, models text[], folds integer DEFAULT 5,
    metric text DEFAULT NULL,
    features text[] DEFAULT NULL, exclude text[] DEFAULT NULL, categorical text[] DEFAULT NULL,
    task text DEFAULT NULL, weight_col text DEFAULT NULL, class_weight "any" DEFAULT NULL::text,
    positive_class "any" DEFAULT NULL::text, group_col text DEFAULT NULL,
    time_col text DEFAULT NULL, seed bigint DEFAULT 0)
RETURNS TABLE (model text, metric text, mean float8, stddev float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_cross_validate IS 'score recipes on the same folds';
-- Scoring. The cost is what makes the planner choose a parallel scan.

CREATE FUNCTION ens_predict(model bytea, input "any") RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict(bytea, "any") IS 'the most probable class';

CREATE FUNCTION ens_predict(model bytea, input "any", result_type anyelement) RETURNS anyelement
AS 'MODULE_PATHNAME', 'ens_predict_as' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict(bytea, "any", anyelement) IS 'the class or value, as that type';

CREATE FUNCTION ens_predict_proba(model bytea, input "any") RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict_proba(bytea, "any") IS 'the probability of the positive class';

CREATE FUNCTION ens_predict_proba(model bytea, input "any", class "any") RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict_proba(bytea, "any", "any") IS 'the probability of a class';

CREATE FUNCTION ens_probabilities(model bytea, input "any") RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_probabilities IS 'the probability of every class';

CREATE FUNCTION ens_predict_value(model bytea, input "any") RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict_value IS 'the value that a regression predicts';

CREATE FUNCTION ens_member_predictions(model bytea, input "any")
RETURNS TABLE (level integer, member text, class text, value float8)
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100 ROWS 10;
COMMENT ON FUNCTION ens_member_predictions IS 'what each member of an ensemble predicts';
-- Understanding a model.

CREATE FUNCTION ens_describe(model bytea) RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION ens_describe IS 'the task, columns and recipe of a model';

CREATE FUNCTION ens_score(
    model bytea, source regclass, metric text DEFAULT NULL, weight_col text DEFAULT NULL)
RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_score IS 'one metric of a model on labelled rows';

CREATE FUNCTION ens_evaluate(model bytea, source regclass, weight_col text DEFAULT NULL)
RETURNS TABLE (metric text, class text, value float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 20;
COMMENT ON FUNCTION ens_evaluate IS 'every metric of a model on labelled rows';

CREATE FUNCTION ens_members(
    model bytea, source regclass DEFAULT NULL, metric text DEFAULT NULL,
    weight_col text DEFAULT NULL)
RETURNS TABLE (level integer, member text, weight float8, metric text, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 10;
COMMENT ON FUNCTION ens_members IS 'the members of an ensemble, with their weights and scores';

CREATE FUNCTION ens_diversity(model bytea, source regclass, weight_col text DEFAULT NULL)
RETURNS TABLE (
    member_a text, member_b text, correlation float8, error_correlation float8,
    disagreement float8, double_fault float8, q_statistic float8, kappa float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 10;
COMMENT ON FUNCTION ens_diversity IS 'how differently each pair of members predicts';

CREATE FUNCTION ens_learners()
RETURNS TABLE (learner text, parameter text, type text, default_value text, description text)
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE ROWS 150;
COMMENT ON FUNCTION ens_learners IS 'every learner, with its parameters';
