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
