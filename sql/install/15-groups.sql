-- A model for each group or shard, and one model from many.

CREATE FUNCTION ens_fit_agg_step(state internal, input "any", label_col text, recipe text)
RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

CREATE FUNCTION ens_fit_agg_step(
    state internal, input "any", label_col text, recipe text, options jsonb)
RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

CREATE FUNCTION ens_fit_agg_finish(state internal) RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

-- SSPACE makes the planner sort, and so hold one group at a time, when there are very many groups.
CREATE AGGREGATE ens_fit_agg(input "any", label_col text, recipe text) (
    SFUNC = ens_fit_agg_step, STYPE = internal, SSPACE = 8192,
    FINALFUNC = ens_fit_agg_finish, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE ens_fit_agg("any", text, text) IS 'train a model on each group''s rows';

CREATE AGGREGATE ens_fit_agg(input "any", label_col text, recipe text, options jsonb) (
    SFUNC = ens_fit_agg_step, STYPE = internal, SSPACE = 8192,
    FINALFUNC = ens_fit_agg_finish, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = RESTRICTED);
COMMENT ON AGGREGATE ens_fit_agg("any", text, text, jsonb) IS
    'train a model on each group''s rows, with options';

CREATE FUNCTION ens_combine(
    models bytea[], source regclass DEFAULT NULL, label_col text DEFAULT NULL,
    meta text DEFAULT NULL, weights "any" DEFAULT NULL::text, weight_col text DEFAULT NULL,
    seed bigint DEFAULT 0)
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_combine IS 'one model from fitted ones: a soft vote, or a blend on a source';
