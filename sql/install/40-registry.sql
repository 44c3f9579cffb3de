-- The registry. Every function runs with its caller's privileges, so grants on the two tables are
-- all the access control there is. There is no sequence and no foreign key, so that the tables
-- can be restored in any order, and can become Citus reference tables.

CREATE TABLE ens_names (
    name text PRIMARY KEY,
    last_version integer NOT NULL
);
COMMENT ON TABLE ens_names IS 'registered names; whoever changes a name first locks its row';

CREATE TABLE ens_versions (
    name text NOT NULL,
    version integer NOT NULL,
    live boolean NOT NULL DEFAULT false,
    deployment integer, -- rises with each deployment; NULL before one, and after a rollback
    task text NOT NULL,
    recipe text NOT NULL,
    created_at timestamptz NOT NULL,
    created_by text NOT NULL,
    model bytea NOT NULL,
    PRIMARY KEY (name, version)
);
CREATE UNIQUE INDEX ens_versions_live ON ens_versions (name) WHERE live;
ALTER TABLE ens_versions ALTER model SET STORAGE EXTERNAL;
COMMENT ON TABLE ens_versions IS 'registered models';

CREATE VIEW ens_models AS
SELECT name, version, live, task, recipe, pg_catalog.octet_length(model) AS bytes, created_at,
       created_by
FROM ens_versions;
COMMENT ON VIEW ens_models IS 'every version of every registered model';

SELECT pg_catalog.pg_extension_config_dump('ens_names', '');
SELECT pg_catalog.pg_extension_config_dump('ens_versions', '');

-- Ownership rather than a grant option: only a superuser can restore grants made under an option.
ALTER TABLE ens_names OWNER TO pg_database_owner;
ALTER TABLE ens_versions OWNER TO pg_database_owner;
ALTER VIEW ens_models OWNER TO pg_database_owner;
REVOKE ALL ON ens_names, ens_versions, ens_models FROM PUBLIC;

-- Here and in ens_drop, the version has no default, so that a NULL is an error.
CREATE FUNCTION ens_model(name text) RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION ens_model(text) IS 'the live version of a registered model';

CREATE FUNCTION ens_model(name text, version integer) RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION ens_model(text, integer) IS 'one version of a registered model';

CREATE FUNCTION ens_lock(name text) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF ens_lock.name IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'name must not be NULL';
    END IF;
    -- An update and not just a lock: at REPEATABLE READ, a stale writer must fail.
    UPDATE @extschema@.ens_names n SET last_version = n.last_version WHERE n.name = ens_lock.name;
    IF NOT FOUND THEN
        RAISE undefined_object USING
            MESSAGE = format('model "%s" is not registered', ens_lock.name),
            HINT = 'The view ens_models lists the registered models.';
    END IF;
    RETURN (SELECT v.version FROM @extschema@.ens_versions v
            WHERE v.name = ens_lock.name AND v.live);
END
$$;
COMMENT ON FUNCTION ens_lock IS
    'keep other writers from a name until the transaction ends, and return its live version';

CREATE FUNCTION ens_deploy(name text, version integer) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    live_version integer := @extschema@.ens_lock(name);
    last_deployment integer;
BEGIN
    -- Refuses a version that is missing, or that this release could not score.
    PERFORM @extschema@.ens_describe(@extschema@.ens_model(name, version));
    IF version IS DISTINCT FROM live_version THEN
        UPDATE @extschema@.ens_versions v SET live = false
        WHERE v.name = ens_deploy.name AND v.live
        RETURNING v.deployment INTO last_deployment;
        UPDATE @extschema@.ens_versions v
        SET live = true, deployment = coalesce(last_deployment, 0) + 1
        WHERE v.name = ens_deploy.name AND v.version = ens_deploy.version;
    END IF;
    RETURN version;
END
$$;
COMMENT ON FUNCTION ens_deploy IS 'make a version the live one';

CREATE FUNCTION ens_save(name text, model bytea, deploy boolean DEFAULT true) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_column
DECLARE
    description jsonb := @extschema@.ens_describe(model);
    saved_at timestamptz := clock_timestamp();
    saved_by text := current_user;
    new_version integer;
BEGIN
    IF name IS NULL OR deploy IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'name and deploy must not be NULL';
    END IF;
    IF length(name) NOT BETWEEN 1 AND 200 OR starts_with(name, E'\\x') THEN
        RAISE invalid_name USING MESSAGE =
            E'a model''s name must have 1 to 200 characters, and must not start with \\x';
    END IF;
    INSERT INTO @extschema@.ens_names AS n VALUES (ens_save.name, 1)
    ON CONFLICT (name) DO UPDATE SET last_version = n.last_version + 1
    RETURNING n.last_version INTO new_version;
    INSERT INTO @extschema@.ens_versions
        (name, version, task, recipe, created_at, created_by, model)
    VALUES (ens_save.name, new_version, description ->> 'task', description ->> 'recipe', saved_at,
            saved_by, ens_save.model);
    IF deploy THEN
        PERFORM @extschema@.ens_deploy(name, new_version);
    END IF;
    RETURN new_version;
END
$$;
COMMENT ON FUNCTION ens_save IS 'store the next version of a model, and return its number';

CREATE FUNCTION ens_rollback(name text) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    live_version integer := @extschema@.ens_lock(name);
    earlier_version integer;
BEGIN
    SELECT v.version INTO earlier_version FROM @extschema@.ens_versions v
    WHERE v.name = ens_rollback.name AND NOT v.live AND v.deployment IS NOT NULL
    ORDER BY v.deployment DESC LIMIT 1;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('model "%s" has no earlier live version to roll back to', name),
            HINT = 'ens_deploy(name, version) makes any version live.';
    END IF;
    PERFORM @extschema@.ens_deploy(name, earlier_version);
    UPDATE @extschema@.ens_versions v SET deployment = NULL
    WHERE v.name = ens_rollback.name AND v.version = live_version;
    RETURN earlier_version;
END
$$;
COMMENT ON FUNCTION ens_rollback IS 'go back to the version that was live before, and return it';

CREATE FUNCTION ens_drop(name text) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    n_dropped integer;
BEGIN
    PERFORM @extschema@.ens_lock(name);
    DELETE FROM @extschema@.ens_versions v WHERE v.name = ens_drop.name;
    GET DIAGNOSTICS n_dropped = ROW_COUNT;
    DELETE FROM @extschema@.ens_names n WHERE n.name = ens_drop.name;
    RETURN n_dropped;
END
$$;
COMMENT ON FUNCTION ens_drop(text) IS 'delete a name, and return how many versions it had';

CREATE FUNCTION ens_drop(name text, version integer) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF @extschema@.ens_lock(name) = version THEN
        RAISE object_in_use USING
            MESSAGE = format('version %s of model "%s" is live', version, name),
            HINT = 'Deploy another version first, or drop every version with ens_drop(name).';
    END IF;
    PERFORM @extschema@.ens_model(name, version);
    DELETE FROM @extschema@.ens_versions v
    WHERE v.name = ens_drop.name AND v.version = ens_drop.version;
    RETURN 1;
END
$$;
COMMENT ON FUNCTION ens_drop(text, integer) IS 'delete a version that is not live';

CREATE FUNCTION ens_prune(name text, keep integer) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    newest_to_drop integer;
    n_dropped integer;
BEGIN
    IF keep IS NULL OR keep < 1 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'keep must be at least 1';
    END IF;
    PERFORM @extschema@.ens_lock(name);
    SELECT v.version INTO newest_to_drop FROM @extschema@.ens_versions v
    WHERE v.name = ens_prune.name ORDER BY v.version DESC OFFSET keep LIMIT 1;
    DELETE FROM @extschema@.ens_versions v
    WHERE v.name = ens_prune.name AND v.version <= newest_to_drop AND NOT v.live;
    GET DIAGNOSTICS n_dropped = ROW_COUNT;
    RETURN n_dropped;
END
$$;
COMMENT ON FUNCTION ens_prune IS 'delete all versions but the newest few and the live one';
