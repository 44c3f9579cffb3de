-- Retraining.

CREATE TABLE ens_retrain_log (
    name text NOT NULL,
    started_at timestamptz NOT NULL,
    finished_at timestamptz NOT NULL,
    run_by text NOT NULL,
    outcome text NOT NULL,
    version integer NOT NULL,
    metric text NOT NULL,
    live_score float8,
    new_score float8,
    test_rows bigint NOT NULL,
    reason text NOT NULL
);
COMMENT ON TABLE ens_retrain_log IS 'what each call of ens_retrain returned';
SELECT pg_catalog.pg_extension_config_dump('ens_retrain_log', '');
ALTER TABLE ens_retrain_log OWNER TO pg_database_owner;
REVOKE ALL ON ens_retrain_log FROM PUBLIC;

CREATE TYPE ens_trial AS (
    outcome text, metric text, live_score float8, new_score float8, test_rows bigint, reason text,
    model bytea, started_at timestamptz);

CREATE FUNCTION ens_retrain_trial(
    model text, source regclass, test regclass, metric text, min_gain float8, promote text)
RETURNS ens_trial
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION ens_retrain_trial IS 'the part of ens_retrain that trains and compares';

CREATE FUNCTION ens_retrain_record(name text, trial ens_trial, keep integer)
RETURNS ens_retrain_log
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry @extschema@.ens_retrain_log;
    new_version integer;
BEGIN
    IF trial.model IS NOT NULL THEN
        new_version := @extschema@.ens_save(name, trial.model, trial.outcome = 'promoted');
        PERFORM @extschema@.ens_prune(name, keep);
    END IF;
    IF trial.outcome = 'kept' AND new_version IS NOT NULL THEN
        trial.reason := format('%s; saved as version %s', trial.reason, new_version);
    END IF;
    entry := ROW(name, trial.started_at, clock_timestamp(), current_user, trial.outcome,
                 @extschema@.ens_lock(name), trial.metric, trial.live_score, trial.new_score,
                 trial.test_rows, trial.reason);
    INSERT INTO @extschema@.ens_retrain_log VALUES (entry.*);
    RETURN entry;
END
$$;
COMMENT ON FUNCTION ens_retrain_record IS 'the part of ens_retrain that saves and logs';

-- This body's names are bound now, so the fit can keep the caller's search_path, which the source's
-- views and policies may need.
CREATE FUNCTION ens_retrain(
    name text, source regclass, test regclass DEFAULT NULL, metric text DEFAULT NULL,
    min_gain float8 DEFAULT 0, promote text DEFAULT 'if_better', keep integer DEFAULT 10)
RETURNS TABLE (
    outcome text, version integer, metric text, live_score float8, new_score float8,
    test_rows bigint, reason text)
LANGUAGE sql VOLATILE ROWS 1
BEGIN ATOMIC
    -- Checks keep, and waits for other writers. The next statement sees what they did.
    SELECT ens_prune(name, keep);
    SELECT e.outcome, e.version, e.metric, e.live_score, e.new_score, e.test_rows, e.reason
    FROM ens_retrain_record(
        name, ens_retrain_trial(name, source, test, metric, min_gain, promote), keep) AS e;
END;
COMMENT ON FUNCTION ens_retrain IS 'repeat the live model''s fit, and promote the result if it is better';
