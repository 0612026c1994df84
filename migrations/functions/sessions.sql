-- What a replica calls in place of session settings, which a pooler in transaction mode would lose.

-- Runs one group of reads or commits as a transaction of its own. Each check in a commit must see all that had committed
-- when its locks were taken, whatever isolation the session has by default. Only a procedure can change that from within.
CREATE OR REPLACE PROCEDURE run_batch(function text, stamp text, request jsonb, INOUT reply text) LANGUAGE plpgsql AS $$
DECLARE
    settings text[];  -- an assignment costs a fraction of what PERFORM does
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
    settings := ARRAY[
        set_config('lockgate.origin', stamp, true), set_config('lock_timeout', '15s', true),
        set_config('TimeZone', 'UTC', true), set_config('bytea_output', 'hex', true),
        set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)];
    CASE function
        WHEN 'read_batch' THEN reply := read_batch(request);
        WHEN 'commit_batch' THEN reply := commit_batch(request);
    END CASE;
END $$;

-- Fails if the disk is full. The rows spill into a temporary file of about 140 KB, which leaves nothing behind.
CREATE OR REPLACE FUNCTION probe_disk() RETURNS void LANGUAGE plpgsql SET work_mem = '64kB' AS $$
BEGIN
    PERFORM count(*) FROM generate_series(1, 10000);
EXCEPTION WHEN configuration_limit_exceeded THEN
    RETURN;  -- `temp_file_limit` says nothing about the disk
END $$;
