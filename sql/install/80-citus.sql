-- Training on the shards of a Citus table. Citus is looked for only when this is called.

CREATE FUNCTION ens_fit_shards(
    source regclass, label_col text, recipe text, options jsonb DEFAULT '{}',
    parallel boolean DEFAULT true)
RETURNS bytea[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    n_shards bigint := 0;
    numbered jsonb;
    command text;
    shard record;
    models bytea[] := '{}';
BEGIN
    IF num_nulls(source, label_col, recipe, parallel) > 0 THEN
        RAISE null_value_not_allowed USING
            MESSAGE = 'source, label_col, recipe and parallel must not be NULL';
    END IF;
    IF to_regclass('pg_catalog.pg_dist_shard') IS NOT NULL THEN
        SELECT count(*) INTO n_shards FROM pg_dist_shard WHERE logicalrelid = source;
    END IF;
    IF n_shards = 0 THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not a Citus table', source), HINT = 'Use ens_fit.';
    END IF;

    -- The shards are read on new connections, which would miss our writes or wait for our lock.
    IF EXISTS (SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND relation = source
                                      AND mode NOT IN ('AccessShareLock', 'RowShareLock')) THEN
        RAISE active_sql_transaction USING
            MESSAGE = format('this transaction has changed or locked %s', source),
            HINT = 'Commit first.';
    END IF;

    -- A fit skips these by default, but on a shard they are plain columns.
    IF options ->> 'features' IS NULL THEN
        SELECT jsonb_agg(attname) INTO numbered FROM pg_attribute
        WHERE attrelid = source AND attnum > 0 AND NOT attisdropped
          AND NOT coalesce(options -> 'categorical' ? attname, false)
          AND (attidentity <> '' OR EXISTS (
                SELECT FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum)
                                         AND starts_with(pg_get_expr(adbin, adrelid), 'nextval(')));
    END IF;
    IF numbered IS NOT NULL THEN
        options := coalesce(options, '{}') || jsonb_build_object(
            'exclude', coalesce(nullif(options -> 'exclude', 'null'), '[]') || numbered);
    END IF;

    -- Citus puts the shard's name in with format(), so other percent signs must be doubled.
    command := replace(format('SELECT pg_catalog.encode(%s.ens_fit_agg(s.*, %L, %L, %L), ''base64'')',
                              $schema$@extschema@$schema$, label_col, recipe, options),
                       '%', '%%') || ' FROM %s s';
    FOR shard IN SELECT * FROM run_command_on_shards(source, command, parallel) ORDER BY shardid LOOP
        IF shard.success IS NOT TRUE THEN
            RAISE external_routine_exception USING MESSAGE = format(
                'could not train on shard %s of %s: %s', shard.shardid, source, shard.result);
        END IF;
        models := models || decode(nullif(shard.result, ''), 'base64');
    END LOOP;
    IF cardinality(models) <> n_shards THEN
        RAISE external_routine_exception USING MESSAGE = format(
            'only %s of the %s shards of %s answered', cardinality(models), n_shards, source);
    END IF;
    RETURN models;
END
$$;
COMMENT ON FUNCTION ens_fit_shards IS 'train a model on each shard of a Citus table, where it is';
