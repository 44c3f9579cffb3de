-- Explaining a model. Each function takes a model, or a registered name.

CREATE FUNCTION ens_importance(
    model bytea, source regclass, metric text DEFAULT NULL, weight_col text DEFAULT NULL,
    n_repeats integer DEFAULT 5, max_rows integer DEFAULT 5000, seed bigint DEFAULT 0)
RETURNS TABLE (feature text, importance float8, stddev float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 20;
COMMENT ON FUNCTION ens_importance(bytea, regclass, text, text, integer, integer, bigint)
IS 'how much worse a metric gets when each column is shuffled';

CREATE FUNCTION ens_importance(
    model text, source regclass, metric text DEFAULT NULL, weight_col text DEFAULT NULL,
    n_repeats integer DEFAULT 5, max_rows integer DEFAULT 5000, seed bigint DEFAULT 0)
RETURNS TABLE (feature text, importance float8, stddev float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 20;
COMMENT ON FUNCTION ens_importance(text, regclass, text, text, integer, integer, bigint)
IS 'how much worse a metric gets when each column is shuffled';

CREATE FUNCTION ens_explain(model bytea, input "any")
RETURNS TABLE (feature text, value text, contribution float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100000 ROWS 20;
COMMENT ON FUNCTION ens_explain(bytea, "any") IS 'what each column adds to a prediction';

CREATE FUNCTION ens_explain(model text, input "any")
RETURNS TABLE (feature text, value text, contribution float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100000 ROWS 20;
COMMENT ON FUNCTION ens_explain(text, "any") IS 'what each column adds to a prediction';

CREATE FUNCTION ens_explain(model bytea, input "any", class "any")
RETURNS TABLE (feature text, value text, contribution float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100000 ROWS 20;
COMMENT ON FUNCTION ens_explain(bytea, "any", "any")
IS 'what each column adds to the probability of a class';

CREATE FUNCTION ens_explain(model text, input "any", class "any")
RETURNS TABLE (feature text, value text, contribution float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100000 ROWS 20;
COMMENT ON FUNCTION ens_explain(text, "any", "any")
IS 'what each column adds to the probability of a class';

CREATE FUNCTION ens_explain_log_odds(model bytea, input "any")
RETURNS TABLE (feature text, value text, contribution float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100000 ROWS 20;
COMMENT ON FUNCTION ens_explain_log_odds(bytea, "any")
IS 'what each column adds to the log-odds of a prediction';

CREATE FUNCTION ens_explain_log_odds(model text, input "any")
RETURNS TABLE (feature text, value text, contribution float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100000 ROWS 20;
COMMENT ON FUNCTION ens_explain_log_odds(text, "any")
IS 'what each column adds to the log-odds of a prediction';

CREATE FUNCTION ens_explain_log_odds(model bytea, input "any", class "any")
RETURNS TABLE (feature text, value text, contribution float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100000 ROWS 20;
COMMENT ON FUNCTION ens_explain_log_odds(bytea, "any", "any")
IS 'what each column adds to the log-odds of a class';

CREATE FUNCTION ens_explain_log_odds(model text, input "any", class "any")
RETURNS TABLE (feature text, value text, contribution float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100000 ROWS 20;
COMMENT ON FUNCTION ens_explain_log_odds(text, "any", "any")
IS 'what each column adds to the log-odds of a class';

CREATE FUNCTION ens_drift(model bytea, source regclass, threshold float8 DEFAULT 0.1)
RETURNS TABLE (
    feature text, psi float8, null_rate_change float8, unseen_rate float8, drifted boolean)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 20;
COMMENT ON FUNCTION ens_drift(bytea, regclass, float8)
IS 'how each column has changed since training';

CREATE FUNCTION ens_drift(model text, source regclass, threshold float8 DEFAULT 0.1)
RETURNS TABLE (
    feature text, psi float8, null_rate_change float8, unseen_rate float8, drifted boolean)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 20;
COMMENT ON FUNCTION ens_drift(text, regclass, float8)
IS 'how each column has changed since training';

CREATE FUNCTION ens_report(
    model bytea, source regclass, metric text DEFAULT NULL, weight_col text DEFAULT NULL,
    n_repeats integer DEFAULT 5, max_rows integer DEFAULT 5000, seed bigint DEFAULT 0,
    title text DEFAULT NULL)
RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_report(bytea, regclass, text, text, integer, integer, bigint, text)
IS 'one HTML page on how a model does on labelled rows';

CREATE FUNCTION ens_report(
    model text, source regclass, metric text DEFAULT NULL, weight_col text DEFAULT NULL,
    n_repeats integer DEFAULT 5, max_rows integer DEFAULT 5000, seed bigint DEFAULT 0,
    title text DEFAULT NULL)
RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_report(text, regclass, text, text, integer, integer, bigint, text)
IS 'one HTML page on how a model does on labelled rows';
