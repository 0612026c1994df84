-- What a decision reads from the ledger. `store/ledger/questions.py` has the shapes.
-- The functions are volatile: each query in them sees all that had committed when it began, locks taken.
-- Their plans are cached, and may have been made while the tables were empty, so sequential scans are turned off.

-- All that a decision may know about a business key; JSON null if it was never used.
-- Rejections are counted only as far as the action cares, so that a burst of them does not unsettle every commit.
CREATE OR REPLACE FUNCTION key_state(asked jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    wanted bytea := asked->>'key';
    holder keyed_steps;
    this_round integer := 0;
    state jsonb;
BEGIN
    -- Most keys are new, which the three indexes show sooner than the view does.
    IF NOT (EXISTS (SELECT FROM steps WHERE key = wanted AND holds)
            OR EXISTS (SELECT FROM steps WHERE key = wanted AND NOT holds)
            OR EXISTS (SELECT FROM archived_steps WHERE key = wanted)) THEN
        RETURN 'null';
    END IF;
    SELECT * INTO holder FROM keyed_steps WHERE key = wanted AND holds ORDER BY round DESC LIMIT 1;
    IF FOUND THEN
        this_round := holder.round + (holder.status IN ('executed', 'partial'))::integer;
    END IF;
    SELECT jsonb_strip_nulls(jsonb_build_object(
        'holder', holder.proposal, 'position', holder.position, 'status', holder.status,
        'round', nullif(this_round, 0),
        'generation', nullif(greatest(holder.next_generation, max(next_generation)), 0),
        'rejects', nullif(least(count(*) FILTER (WHERE rejected), (asked->>'rejects')::integer), 0),
        'declines', nullif(count(*) FILTER (WHERE status = 'declined'), 0),
        'last_declined', max(proposal::text) FILTER (WHERE status = 'declined'),
        'same_declined', max(proposal::text) FILTER (
            WHERE status = 'declined' AND fingerprint = (asked->>'fingerprint')::bytea)))
    INTO state FROM keyed_steps WHERE key = wanted AND NOT holds AND round = this_round;
    RETURN CASE WHEN state = '{}' THEN 'null' ELSE state END;
END $$;

-- A total's sum, or a history's rows, without the proposal being decided. `mark` changes whenever the answer does.
CREATE OR REPLACE FUNCTION read_tally(asked jsonb, own uuid) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    wanted bytea := asked->>'bucket';
    since timestamptz := coalesce(asked->>'since', '-infinity');
    whole_hours timestamptz := date_trunc('hour', since + interval '1 hour' - interval '1 microsecond', 'UTC');
    answer jsonb;
BEGIN
    IF asked->>'statuses' IS NULL THEN
        SELECT jsonb_build_object('mark', trim_scale(coalesce(sum(amount), 0))::text) INTO answer FROM (
            SELECT amount FROM hourly_sums WHERE bucket = wanted AND hour >= whole_hours
            UNION ALL SELECT amount FROM entries WHERE bucket = wanted AND at >= since AND at < whole_hours
            UNION ALL SELECT -sum(amount) FILTER (WHERE bucket = wanted AND at >= since) FROM entries WHERE proposal = own
            UNION ALL SELECT CASE WHEN earliest < since THEN (
                SELECT sum(part) FROM unnest(times, amounts) AS each_one(at, part) WHERE at >= since
            ) ELSE amount END FROM archived_amounts WHERE bucket = wanted AND latest >= since
        ) AS parts;
    ELSE
        SELECT jsonb_build_object(
            'mark', md5(coalesce(string_agg(proposal::text || position || status, '' ORDER BY proposal, position), '')),
            'rows', coalesce(jsonb_agg(jsonb_build_array(status, content) ORDER BY proposal, position), '[]'))
        INTO answer
        FROM (
            SELECT * FROM entries
            WHERE bucket = wanted AND at >= since AND proposal <> own AND asked->'statuses' ? status
            LIMIT (asked->>'limit')::integer
        ) AS found;
    END IF;
    RETURN answer;
END $$;

-- The names on which others' claims stand in the way, and whether one of them is an `unknown`'s; null if none do.
-- A write that ended after the ticket clashes even though it is over: the facts may have been read before it.
CREATE OR REPLACE FUNCTION conflicting_claims(asked jsonb, own uuid) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    moment timestamptz := clock_timestamp();
    ticket timestamptz := coalesce((asked->>'ticket')::timestamptz, moment);
    queued timestamptz := asked->>'queued';
    names bigint[];
    holders uuid[];
BEGIN
    SELECT array_agg(DISTINCT other.name), array_agg(other.proposal) INTO names, holders
    FROM jsonb_to_recordset(asked->'claims') AS mine(name bigint, exclusive boolean),
    LATERAL (
        SELECT * FROM claims WHERE name = mine.name AND exclusive AND ends_at > ticket
        UNION ALL
        SELECT * FROM claims WHERE mine.exclusive AND name = mine.name AND NOT exclusive AND ends_at > moment
    ) AS other
    WHERE CASE WHEN other.waiting_since IS NULL THEN true
               ELSE other.ends_at > moment AND (other.waiting_since, other.proposal) < (queued, own)
                    AND other.proposal <> own END;
    IF names IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN jsonb_build_object(
        'names', names, 'stuck', EXISTS (SELECT FROM proposals WHERE id = ANY (holders) AND status = 'unknown'));
END $$;

-- Answers a group of reads, and writes nothing. The ticket is taken before anything is read.
CREATE OR REPLACE FUNCTION read_batch(questions jsonb) RETURNS jsonb LANGUAGE plpgsql
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    ticket timestamptz := clock_timestamp();
    question jsonb;
    answer jsonb;
    answers jsonb[] := '{}';
    states jsonb;
BEGIN
    PERFORM require_checked_origin();
    FOR q IN 0 .. jsonb_array_length(questions) - 1 LOOP
        question := questions->q;
        CASE question->>'read'  -- any other kind is an error
        WHEN 'epoch' THEN
            answer := NULL;
        WHEN 'due' THEN
            answer := to_jsonb((SELECT true FROM proposals WHERE due_at <= ticket ORDER BY due_at LIMIT 1));
        WHEN 'unsealed' THEN
            answer := to_jsonb((SELECT true FROM unsealed ORDER BY event DESC LIMIT 1));
        WHEN 'unreported' THEN
            answer := to_jsonb((SELECT true FROM report_queue ORDER BY proposal DESC LIMIT 1));
        WHEN 'ticket' THEN
            states := '[]';
            FOR k IN 0 .. jsonb_array_length(question->'keys') - 1 LOOP
                states := states || jsonb_build_array(key_state(question->'keys'->k));
            END LOOP;
            answer := jsonb_build_object('keys', states);
            IF question->>'request_key' IS NOT NULL THEN
                answer := answer || jsonb_build_object('retried', coalesce(
                    (SELECT id FROM proposals WHERE request_key = (question->>'request_key')::bytea),
                    (SELECT proposal FROM archived_steps WHERE request_key = (question->>'request_key')::bytea LIMIT 1)));
            END IF;
        WHEN 'links' THEN
            answer := (
                SELECT coalesce(jsonb_agg(jsonb_build_object('key', link.key, 'former', link.former, 'sent',
                    EXISTS (SELECT FROM keyed_steps WHERE key = link.former AND holds AND status <> 'executed')
                    OR EXISTS (SELECT FROM keyed_steps WHERE key = link.former AND NOT holds AND status = 'failed')
                ) ORDER BY link.former), '[]')
                FROM key_links AS link
                WHERE link.key = ANY (ARRAY(SELECT jsonb_array_elements_text(question->'keys')::bytea)));
        WHEN 'tally' THEN
            answer := read_tally(question->'asked', (question->>'id')::uuid);
        WHEN 'clash' THEN
            answer := conflicting_claims(question->'asked', (question->>'id')::uuid);
        WHEN 'undos' THEN
            answer := (
                SELECT coalesce(jsonb_agg(jsonb_build_array(position, undo)), '[]') FROM undos
                WHERE proposal = (question->>'id')::uuid AND stands);
        WHEN 'proposal' THEN
            answer := (SELECT to_jsonb(detail) FROM proposals WHERE id = (question->>'id')::uuid);
        WHEN 'status' THEN
            answer := (SELECT to_jsonb(status) FROM proposals WHERE id = (question->>'id')::uuid);
        WHEN 'archived' THEN
            answer := (
                SELECT jsonb_agg(to_jsonb(step) || jsonb_build_object('first', archives.first) ORDER BY step.position)
                FROM archived_steps AS step JOIN archives ON archives.position = step.archive
                WHERE step.proposal = (question->>'id')::uuid AND step.ended_at IS NOT NULL);
        END CASE;
        answers := array_append(answers, answer);
    END LOOP;
    RETURN jsonb_build_object('now', ticket, 'epoch', (SELECT epoch FROM deployment WHERE only_row), 'each', answers);
END $$;
