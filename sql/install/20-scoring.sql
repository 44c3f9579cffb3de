-- Scoring. The cost is what makes the planner choose a parallel scan.
-- Each function is declared twice: for a model, and for the name of a registered one.

CREATE FUNCTION ens_predict(model bytea, input "any") RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict(bytea, "any") IS 'the most probable class';

CREATE FUNCTION ens_predict(model text, input "any") RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict(text, "any") IS 'the most probable class';

CREATE FUNCTION ens_predict(model bytea, input "any", result_type anyelement) RETURNS anyelement
AS 'MODULE_PATHNAME', 'ens_predict_as' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict(bytea, "any", anyelement) IS 'the class or value, as that type';

CREATE FUNCTION ens_predict(model text, input "any", result_type anyelement) RETURNS anyelement
AS 'MODULE_PATHNAME', 'ens_predict_as' LANGUAGE C STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict(text, "any", anyelement) IS 'the class or value, as that type';

CREATE FUNCTION ens_predict_proba(model bytea, input "any") RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict_proba(bytea, "any") IS 'the probability of the positive class';

CREATE FUNCTION ens_predict_proba(model text, input "any") RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict_proba(text, "any") IS 'the probability of the positive class';

CREATE FUNCTION ens_predict_proba(model bytea, input "any", class "any") RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict_proba(bytea, "any", "any") IS 'the probability of a class';

CREATE FUNCTION ens_predict_proba(model text, input "any", class "any") RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict_proba(text, "any", "any") IS 'the probability of a class';

CREATE FUNCTION ens_probabilities(model bytea, input "any") RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_probabilities(bytea, "any") IS 'the probability of every class';

CREATE FUNCTION ens_probabilities(model text, input "any") RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_probabilities(text, "any") IS 'the probability of every class';

CREATE FUNCTION ens_predict_value(model bytea, input "any") RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict_value(bytea, "any") IS 'the value that a regression predicts';

CREATE FUNCTION ens_predict_value(model text, input "any") RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ens_predict_value(text, "any") IS 'the value that a regression predicts';

CREATE FUNCTION ens_member_predictions(model bytea, input "any")
RETURNS TABLE (level integer, member text, class text, value float8)
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100 ROWS 10;
COMMENT ON FUNCTION ens_member_predictions(bytea, "any") IS
    'what each member of an ensemble predicts';

CREATE FUNCTION ens_member_predictions(model text, input "any")
RETURNS TABLE (level integer, member text, class text, value float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 100 ROWS 10;
COMMENT ON FUNCTION ens_member_predictions(text, "any") IS
    'what each member of an ensemble predicts';
