-- The write path. A commit is one statement, so no lock is ever held while a replica thinks, stalls or dies.
-- The functions are volatile: each query in them sees all that had committed when it began, locks taken.
-- Their plans are cached, and may have been made while the tables were empty, so sequential scans are turned off.

CREATE OR REPLACE FUNCTION append_events(lists jsonb[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    WITH new AS MATERIALIZED (
        SELECT nextval('events_id_seq') AS id, e.*
        FROM unnest(lists) AS list,
             jsonb_to_recordset(list)
                 AS e(proposal uuid, type text, envelope text, salt bytea, body text, compressed bytea, plain_size integer)
    ), logged AS (
        INSERT INTO events (id, proposal, type, envelope) OVERRIDING SYSTEM VALUE
        SELECT id, proposal, type, convert_to(envelope, 'UTF8') FROM new
    ), kept AS (
        INSERT INTO payloads (event, salt, body, plain_size)
        SELECT id, salt, coalesce(compressed, convert_to(body, 'UTF8')), plain_size FROM new WHERE salt IS NOT NULL
    )
    INSERT INTO unsealed SELECT id FROM new;
END $$;

-- The conflict that keeps a change from committing; null if there is none. `store/ledger/guard.py` has the shapes.
-- A part that is unknown is an error, and one that is incomplete is a conflict: neither may pass for checked.
CREATE OR REPLACE FUNCTION check_guard(guard jsonb, own uuid, epoch bigint) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    unknown jsonb := guard - '{epoch, not_after, request_key, keys, claims, tallies, undoes}'::text[];
    clash jsonb;
BEGIN
    IF unknown <> '{}' THEN
        RAISE EXCEPTION 'unknown guard: %', (SELECT string_agg(name, ', ') FROM jsonb_object_keys(unknown) AS name);
    END IF;
    IF (guard->>'epoch')::bigint <> epoch THEN
        RETURN '{"conflict": "controls"}';
    END IF;
    IF (guard->>'not_after')::timestamptz <= clock_timestamp() THEN
        RETURN '{"conflict": "late"}';
    END IF;
    IF guard ? 'request_key' THEN
        IF EXISTS (SELECT FROM proposals WHERE request_key = (guard->>'request_key')::bytea) THEN
            RETURN '{"conflict": "key"}';
        END IF;
    END IF;
    FOR k IN 0 .. coalesce(jsonb_array_length(guard->'keys'), 0) - 1 LOOP
        IF key_state(guard->'keys'->k->'asked') IS DISTINCT FROM guard->'keys'->k->'seen' THEN
            RETURN '{"conflict": "key"}';
        END IF;
    END LOOP;
    IF guard ? 'undoes' THEN
        IF EXISTS (
            SELECT FROM undos
            WHERE proposal = (guard->'undoes'->>'proposal')::uuid AND guard->'undoes'->'positions' @> to_jsonb(position)
                AND stands AND undo <> own
        ) THEN
            RETURN '{"conflict": "key"}';
        END IF;
    END IF;
    IF guard ? 'claims' THEN
        clash := conflicting_claims(guard->'claims', own);
        IF clash IS NOT NULL THEN
            RETURN clash || '{"conflict": "claims"}';
        END IF;
    END IF;
    FOR t IN 0 .. coalesce(jsonb_array_length(guard->'tallies'), 0) - 1 LOOP
        IF read_tally(guard->'tallies'->t->'asked', own)->'mark' IS DISTINCT FROM guard->'tallies'->t->'seen' THEN
            RETURN '{"conflict": "tally"}';
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

-- Opening a table for writing costs more than a row does, so these three each take many changes at once.
CREATE OR REPLACE FUNCTION store_proposals(changes jsonb[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO proposals AS old
    SELECT new.* FROM unnest(changes) AS change, jsonb_populate_record(NULL::proposals, change->'row') AS new
    ON CONFLICT (id) DO UPDATE
    SET version = excluded.version, stamp = excluded.stamp, status = excluded.status, verdict = excluded.verdict,
        ended_at = excluded.ended_at, due_at = excluded.due_at, expires_at = excluded.expires_at,
        codes = excluded.codes, roles = excluded.roles, flags = excluded.flags, detail = excluded.detail,
        request_key = CASE WHEN excluded.status <> 'degraded' THEN old.request_key END;
    INSERT INTO steps
    SELECT new.* FROM unnest(changes) AS change, jsonb_populate_recordset(NULL::steps, change->'steps') AS new
    ON CONFLICT (proposal, position) DO UPDATE
    SET status = excluded.status, replayed = excluded.replayed, rejected = excluded.rejected, key = excluded.key,
        round = excluded.round, holds = excluded.holds, next_generation = excluded.next_generation,
        measures = excluded.measures, document = excluded.document;
END $$;

CREATE OR REPLACE FUNCTION store_entries(changes jsonb[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM entries WHERE proposal = ANY (ARRAY(SELECT (change->>'id')::uuid FROM unnest(changes) AS change));
    INSERT INTO entries
    SELECT new.* FROM unnest(changes) AS change, jsonb_populate_recordset(NULL::entries, change->'entries') AS new;
END $$;

CREATE OR REPLACE FUNCTION move_claims(changes jsonb[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    change jsonb;
    own uuid;
    taking jsonb[];
    releasing uuid[];
    without_trace uuid[];
    ending uuid[];
    lagging uuid[];
BEGIN
    FOREACH change IN ARRAY changes LOOP
        own := change->>'id';
        IF change ? 'leave_queue' THEN
            DELETE FROM claims WHERE proposal = own AND waiting_since IS NOT NULL;
        END IF;
        IF change ? 'take' THEN
            taking := taking || change;
        END IF;
        CONTINUE WHEN NOT change ? 'release';
        releasing := releasing || own;
        CASE change->>'release'
            WHEN 'all' THEN without_trace := without_trace || own;
            WHEN 'now' THEN ending := ending || own;
            WHEN 'after_lag' THEN ending := ending || own; lagging := lagging || own;
            ELSE NULL;
        END CASE;
    END LOOP;
    IF taking IS NOT NULL THEN
        INSERT INTO claims
        SELECT name, exclusive, coalesce(taker->>'until', 'infinity')::timestamptz, (taker->>'id')::uuid, lag,
               (taker->>'waiting_since')::timestamptz
        FROM unnest(taking) AS taker, jsonb_to_recordset(taker->'take') AS c(name bigint, exclusive boolean, lag real);
    END IF;
    IF releasing IS NOT NULL THEN
        DELETE FROM claims
        WHERE proposal = ANY (releasing) AND ends_at = 'infinity' AND (NOT exclusive OR proposal = ANY (without_trace));
    END IF;
    IF ending IS NOT NULL THEN
        UPDATE claims
        SET ends_at = clock_timestamp() + make_interval(secs => CASE WHEN proposal = ANY (lagging) THEN lag ELSE 0 END)
        WHERE proposal = ANY (ending) AND ends_at = 'infinity';
    END IF;
END $$;

-- Null if the change follows the stored version. `{}` if it is the stored version, sent again after a lost reply.
CREATE OR REPLACE FUNCTION check_version(own uuid, offered integer, its_stamp bigint) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    stored record;
BEGIN
    SELECT version, stamp INTO stored FROM proposals WHERE id = own FOR NO KEY UPDATE;
    RETURN CASE WHEN stored.stamp = its_stamp THEN '{}'::jsonb
                WHEN coalesce(stored.version, 0) <> offered - 1 THEN '{"conflict": "version"}' END;
END $$;

-- Commits a group of changes, each on its own merits. `locks` is sorted by absolute value, negative where shared.
-- Lock 0 is the gate: a halt, a revocation or an activation takes it exclusively. So does a group that is `alone`.
-- No two changes of a round contend for a name, so they are judged and then stored together, as on two replicas.
CREATE OR REPLACE FUNCTION commit_batch(request jsonb) RETURNS jsonb LANGUAGE plpgsql
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    current_epoch bigint;
    rounds jsonb := request->'rounds';
    one_round jsonb;
    change jsonb;
    own uuid;
    answer jsonb;
    answers jsonb[] := array_fill('{}'::jsonb, ARRAY[(request->'count')::integer]);
    passed jsonb[];
    with_rows jsonb[];
    with_entries jsonb[];
    logged jsonb[] := '{}';
BEGIN
    PERFORM CASE WHEN request ? 'alone' THEN pg_advisory_xact_lock(7601, 0) ELSE pg_advisory_xact_lock_shared(7601, 0) END;
    PERFORM CASE WHEN slot < 0 THEN pg_advisory_xact_lock_shared(7601, -slot) ELSE pg_advisory_xact_lock(7601, slot) END
    FROM (SELECT jsonb_array_elements(request->'locks')::integer AS slot) AS slots;
    PERFORM require_checked_origin();
    SELECT epoch INTO current_epoch FROM deployment WHERE only_row;
    FOR r IN 0 .. jsonb_array_length(rounds) - 1 LOOP
        one_round := rounds->r;
        passed := '{}';
        with_rows := NULL;
        with_entries := NULL;
        FOR c IN 0 .. jsonb_array_length(one_round) - 1 LOOP
            change := one_round->c;
            own := change->>'id';
            answer := NULL;
            IF change ? 'row' AND (change ? 'again' OR change->'row'->>'version' <> '1') THEN
                answer := check_version(own, (change->'row'->'version')::integer, (change->'row'->'stamp')::bigint);
            END IF;
            IF change ? 'once' THEN
                INSERT INTO logged_once VALUES ((change->>'once')::uuid) ON CONFLICT DO NOTHING;
                CONTINUE WHEN NOT FOUND;
            END IF;
            IF answer IS NULL AND change ? 'guard' THEN
                answer := check_guard(change->'guard', own, current_epoch);
            END IF;
            IF answer IS NOT NULL THEN
                answers[(change->'number')::integer] := answer;
                CONTINUE;
            END IF;
            passed := passed || change;
            logged := logged || (change->'events');
            IF change ? 'row' THEN
                with_rows := with_rows || change;
            END IF;
            IF change ? 'undos' THEN
                INSERT INTO undos SELECT * FROM jsonb_populate_recordset(NULL::undos, change->'undos')
                ON CONFLICT (proposal, position, undo) DO UPDATE SET stands = excluded.stands;
            END IF;
            IF change ? 'entries' THEN
                with_entries := with_entries || change;
            END IF;
        END LOOP;
        IF with_rows IS NOT NULL THEN
            PERFORM store_proposals(with_rows);
        END IF;
        IF with_entries IS NOT NULL THEN
            PERFORM store_entries(with_entries);
        END IF;
        PERFORM move_claims(passed);
    END LOOP;
    PERFORM append_events(logged);
    RETURN jsonb_build_object('now', clock_timestamp(), 'epoch', current_epoch, 'each', answers);
END $$;
