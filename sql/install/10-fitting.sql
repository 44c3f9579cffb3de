\echo Use "CREATE EXTENSION ensemble" to load this file. \quit

-- No function is STRICT: a NULL model or source is an error, not a NULL result.
-- The C code finds the arguments of those that read a source by their names.

-- Fitting. VOLATILE, so that the planner never trains a model just to estimate a cost.

CREATE FUNCTION ens_fit(
    source regclass, label_col text, recipe text,
    features text[] DEFAULT NULL, exclude text[] DEFAULT NULL, categorical text[] DEFAULT NULL,
    task text DEFAULT NULL, weight_col text DEFAULT NULL, class_weight "any" DEFAULT NULL::text,
    positive_class "any" DEFAULT NULL::text, group_col text DEFAULT NULL,
    time_col text DEFAULT NULL, max_rows bigint DEFAULT NULL, seed bigint DEFAULT 0)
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
    time_col text DEFAULT NULL, max_rows bigint DEFAULT NULL, seed bigint DEFAULT 0)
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
    time_col text DEFAULT NULL, max_rows bigint DEFAULT NULL, seed bigint DEFAULT 0)
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_stack_fit IS 'train models, and a meta-model on their folds';

CREATE FUNCTION ens_vote_fit(
    source regclass, label_col text, models text[] DEFAULT NULL, voting text DEFAULT 'soft',
    weights float8[] DEFAULT NULL,
    features text[] DEFAULT NULL, exclude text[] DEFAULT NULL, categorical text[] DEFAULT NULL,
    task text DEFAULT NULL, weight_col text DEFAULT NULL, class_weight "any" DEFAULT NULL::text,
    positive_class "any" DEFAULT NULL::text, group_col text DEFAULT NULL,
    time_col text DEFAULT NULL, max_rows bigint DEFAULT NULL, seed bigint DEFAULT 0)
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_vote_fit IS 'train models that vote';

CREATE FUNCTION ens_auto_fit(
    source regclass, label_col text, time_limit interval DEFAULT NULL,
    max_models integer DEFAULT NULL, metric text DEFAULT NULL,
    features text[] DEFAULT NULL, exclude text[] DEFAULT NULL, categorical text[] DEFAULT NULL,
    task text DEFAULT NULL, weight_col text DEFAULT NULL, class_weight "any" DEFAULT NULL::text,
    positive_class "any" DEFAULT NULL::text, group_col text DEFAULT NULL,
    time_col text DEFAULT NULL, max_rows bigint DEFAULT NULL, seed bigint DEFAULT 0)
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_auto_fit IS 'train the best ensemble that the time allows';

CREATE FUNCTION ens_cross_validate(
    source regclass, label_col text, models text[], folds integer DEFAULT 5,
    metric text DEFAULT NULL,
    features text[] DEFAULT NULL, exclude text[] DEFAULT NULL, categorical text[] DEFAULT NULL,
    task text DEFAULT NULL, weight_col text DEFAULT NULL, class_weight "any" DEFAULT NULL::text,
    positive_class "any" DEFAULT NULL::text, group_col text DEFAULT NULL,
    time_col text DEFAULT NULL, max_rows bigint DEFAULT NULL, seed bigint DEFAULT 0)
RETURNS TABLE (model text, metric text, mean float8, stddev float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_cross_validate IS 'score recipes on the same folds';

CREATE FUNCTION ens_running_fits()
RETURNS TABLE (pid integer, stage text, percent integer, time_left interval)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION ens_running_fits IS 'the rows of ens_progress';

CREATE VIEW ens_progress AS SELECT * FROM ens_running_fits();
COMMENT ON VIEW ens_progress IS 'how far each running fit has got';
GRANT SELECT ON ens_progress TO PUBLIC;
