-- Understanding a model.

CREATE FUNCTION ens_describe(model bytea) RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION ens_describe(bytea) IS 'the task, columns and recipe of a model';

CREATE FUNCTION ens_describe(model text) RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION ens_describe(text) IS 'the task, columns and recipe of a model';

CREATE FUNCTION ens_memory(model bytea) RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION ens_memory(bytea) IS 'the bytes that a model takes in a connection''s cache';

CREATE FUNCTION ens_memory(model text) RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION ens_memory(text) IS 'the bytes that a model takes in a connection''s cache';

CREATE FUNCTION ens_score(
    model bytea, source regclass, metric text DEFAULT NULL, weight_col text DEFAULT NULL)
RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_score(bytea, regclass, text, text) IS
    'one metric of a model on labelled rows';

CREATE FUNCTION ens_score(
    model text, source regclass, metric text DEFAULT NULL, weight_col text DEFAULT NULL)
RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_score(text, regclass, text, text) IS
    'one metric of a model on labelled rows';

CREATE FUNCTION ens_evaluate(model bytea, source regclass, weight_col text DEFAULT NULL)
RETURNS TABLE (metric text, class text, value float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 20;
COMMENT ON FUNCTION ens_evaluate(bytea, regclass, text) IS
    'every metric of a model on labelled rows';

CREATE FUNCTION ens_evaluate(model text, source regclass, weight_col text DEFAULT NULL)
RETURNS TABLE (metric text, class text, value float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 20;
COMMENT ON FUNCTION ens_evaluate(text, regclass, text) IS
    'every metric of a model on labelled rows';

CREATE FUNCTION ens_members(
    model bytea, source regclass DEFAULT NULL, metric text DEFAULT NULL,
    weight_col text DEFAULT NULL)
RETURNS TABLE (level integer, member text, weight float8, metric text, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 10;
COMMENT ON FUNCTION ens_members(bytea, regclass, text, text) IS
    'the members of an ensemble, with their weights and scores';

CREATE FUNCTION ens_members(
    model text, source regclass DEFAULT NULL, metric text DEFAULT NULL,
    weight_col text DEFAULT NULL)
RETURNS TABLE (level integer, member text, weight float8, metric text, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 10;
COMMENT ON FUNCTION ens_members(text, regclass, text, text) IS
    'the members of an ensemble, with their weights and scores';

CREATE FUNCTION ens_diversity(model bytea, source regclass, weight_col text DEFAULT NULL)
RETURNS TABLE (
    member_a text, member_b text, correlation float8, error_correlation float8,
    disagreement float8, double_fault float8, q_statistic float8, kappa float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 10;
COMMENT ON FUNCTION ens_diversity(bytea, regclass, text) IS
    'how differently each pair of members predicts';

CREATE FUNCTION ens_diversity(model text, source regclass, weight_col text DEFAULT NULL)
RETURNS TABLE (
    member_a text, member_b text, correlation float8, error_correlation float8,
    disagreement float8, double_fault float8, q_statistic float8, kappa float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 10;
COMMENT ON FUNCTION ens_diversity(text, regclass, text) IS
    'how differently each pair of members predicts';

CREATE FUNCTION ens_learners()
RETURNS TABLE (learner text, parameter text, type text, default_value text, description text)
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE ROWS 150;
COMMENT ON FUNCTION ens_learners IS 'every learner, with its parameters';
