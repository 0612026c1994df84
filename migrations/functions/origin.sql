-- Whether this database is the one that the gateway last used. None of this needs more than the gateway's own rights.

-- The system identifier and the timeline. Where they cannot be read, every start of the server counts as a failover.
CREATE OR REPLACE FUNCTION server_marks() RETURNS jsonb LANGUAGE plpgsql SET TimeZone = 'UTC' SET DateStyle = 'ISO' AS $$
BEGIN
    RETURN jsonb_build_object(
        'cluster', (pg_control_system()).system_identifier::text,
        'timeline', CASE WHEN pg_is_in_recovery() THEN '' ELSE left(pg_walfile_name(pg_current_wal_lsn()), 8) END,
        -- A base backup ends by switching to a new file of the write-ahead log, and so does its recovery.
        'backup_end', CASE WHEN (pg_last_wal_replay_lsn() - '0/0') % pg_size_bytes(current_setting('wal_segment_size')) = 0
                           THEN pg_last_wal_replay_lsn() END);
EXCEPTION WHEN insufficient_privilege OR feature_not_supported OR object_not_in_prerequisite_state THEN
    RETURN jsonb_build_object('cluster', '', 'timeline', pg_postmaster_start_time()::text, 'backup_end', NULL);
END $$;

CREATE OR REPLACE FUNCTION current_marks() RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN server_marks() || jsonb_build_object(
        'tables', concat_ws(' ', 'deployment'::regclass::oid, 'proposals'::regclass::oid, 'events'::regclass::oid),
        'database', (SELECT oid::bigint FROM pg_database WHERE datname = current_database()));
END $$;

-- What can change under an open session: a dump is loaded over the tables, the marks are recorded anew, the schema is
-- migrated, or writes become possible. Behind a pooler, so can the server and the database themselves.
CREATE OR REPLACE FUNCTION origin_stamp() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    -- A table's path holds its database's oid, and is read without a query.
    RETURN concat_ws(' ',
        (SELECT xmin FROM origin WHERE only_row), (SELECT version_num FROM alembic_version LIMIT 1),
        'proposals'::regclass::oid, pg_relation_filepath('origin'), current_setting('transaction_read_only'),
        pg_is_in_recovery(), extract(epoch FROM pg_postmaster_start_time()));
END $$;

-- A replica checks each session as it opens it, and gives each transaction the stamp that it found, in `lockgate.origin`.
-- The error's class makes the replica open another session, and so check again.
CREATE OR REPLACE FUNCTION require_checked_origin() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF nullif(current_setting('lockgate.origin', true), '') <> origin_stamp() THEN
        RAISE connection_exception USING MESSAGE = 'the database has changed since this session was checked';
    END IF;
END $$;

CREATE OR REPLACE FUNCTION expect_origin(stamp text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('lockgate.origin', stamp, true);
    PERFORM require_checked_origin();
END $$;

-- A hint about a database from before marks were recorded. A dump loads a table in one transaction, and the gateway
-- never logs its first event together with a proposal's or a key's.
CREATE OR REPLACE FUNCTION unused_since_a_dump() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    later bigint := (SELECT id FROM events WHERE proposal IS NOT NULL ORDER BY id DESC LIMIT 1);
BEGIN
    later := coalesce(later, (SELECT min(id) FROM events WHERE type = 'key.created'));
    RETURN EXISTS (
        SELECT FROM (SELECT id, xmin AS writer FROM events ORDER BY id LIMIT 1) AS earliest, events
        WHERE events.id = later AND events.id <> earliest.id AND events.xmin = earliest.writer);
END $$;

-- The millisecond in which an id was made.
CREATE OR REPLACE FUNCTION made_at(id uuid) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN to_timestamp(('x' || left(replace(id::text, '-', ''), 12))::bit(48)::bigint / 1000.0);
END $$;

-- `seen` is what the asking replica remembers: the log's `head`, and its own last `commits`.
CREATE OR REPLACE FUNCTION origin_state(seen jsonb) RETURNS jsonb LANGUAGE plpgsql
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    recorded record;
    archived record;  -- what is gone, and older than this, was not lost
BEGIN
    SELECT last_event, latest INTO archived FROM archives ORDER BY position DESC LIMIT 1;
    SELECT marks, xmin <> written_by AS rewritten INTO recorded FROM origin WHERE only_row;
    RETURN jsonb_build_object(
        'stamp', origin_stamp(),
        'writable', current_setting('transaction_read_only') = 'off' AND has_table_privilege('origin', 'UPDATE'),
        -- A dump creates indexes and triggers after the rows.
        'loading', to_regclass('events_pkey') IS NULL OR to_regclass('proposals_pkey') IS NULL OR NOT EXISTS (
            SELECT FROM pg_trigger WHERE tgrelid = 'deployment'::regclass AND tgname = 'never_repeated'),
        'marks', current_marks(),
        'recorded', recorded.marks,
        'rewritten', coalesce(recorded.rewritten, false),
        'restores', ARRAY(SELECT halt FROM restores ORDER BY number),
        'lacking', (seen->>'head' IS NOT NULL AND coalesce(
            (SELECT encode(sha256(envelope), 'hex') <> seen->'head'->>1 FROM events WHERE id = (seen->'head'->>0)::bigint),
            (seen->'head'->>0)::bigint > archived.last_event, true
        )) OR EXISTS (
            SELECT FROM jsonb_array_elements(seen->'commits') AS stored
            WHERE coalesce(
                (SELECT version < (stored->>1)::integer FROM proposals WHERE id = (stored->>0)::uuid),
                made_at((stored->>0)::uuid) > archived.latest, true)),
        'head', (SELECT jsonb_build_array(id, encode(sha256(envelope), 'hex')) FROM events ORDER BY id DESC LIMIT 1),
        'synchronous', current_setting('synchronous_standby_names') <> ''
                       AND current_setting('synchronous_commit') NOT IN ('off', 'local'));
END $$;
