  DECLARE
    -- Named for the layout and the node, so that all functions on one node share it, whatever their names.
    state_name constant pg_catalog.text := '{state_name}';
    places constant pg_catalog.text[] := ARRAY(
      SELECT relnamespace::regnamespace::text FROM pg_class
      WHERE relname = state_name AND relkind = 'S' AND relpersistence <> 't');
    place constant pg_catalog.text := coalesce(places[1], quote_ident(home));
    state constant pg_catalog.text := place || '.' || state_name;
    turn constant pg_catalog.text := state || '_turn';
    reached bigint;
  BEGIN
    IF cardinality(places) > 1 THEN
      RAISE 'the schemas % each have a sequence %, so they can issue equal IDs', places, state_name
        USING HINT = 'Give each copy of the schema a label of its own, and drop the copied sequence.';
    ELSIF cardinality(places) = 0 THEN
      -- An older snapshot could miss a sequence that another run has made since.
      IF current_setting('transaction_isolation') NOT LIKE 'read %' THEN
        RAISE 'the first run of this script needs the isolation level READ COMMITTED'
          USING HINT = 'Put BEGIN ISOLATION LEVEL READ COMMITTED; before it, and COMMIT; after it.';
      END IF;
      -- It holds tick << {guard} | counter. No rollback touches a sequence.
      EXECUTE format('CREATE SEQUENCE %s MINVALUE 0 MAXVALUE {last_state} START {first_state}', state);
      EXECUTE format('COMMENT ON SEQUENCE %s IS %L', state, 'idwell keeps its last ID here. Do not change it.');
    END IF;
    IF NOT EXISTS (
      SELECT FROM pg_sequence JOIN pg_class ON pg_class.oid = seqrelid
      WHERE seqrelid = state::regclass AND seqincrement = 1 AND seqcache = 1 AND NOT seqcycle
        AND relpersistence = 'p' AND pg_has_role(relowner, 'USAGE'))
    THEN
      RAISE 'the sequence % belongs to another role, or its settings were changed', state
        USING HINT = 'Run this as its owner. It must be logged, with INCREMENT 1 CACHE 1 NO CYCLE.';
    END IF;

    -- What cannot be done without a lock. It has its owner's rights, so that callers need none to set the sequence.
    EXECUTE format(
      'CREATE OR REPLACE FUNCTION %s() RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER'
      ' SET search_path = pg_catalog, pg_temp SET lock_timeout = {lock_wait_ms} AS %L', turn, format($body$
-- Written by idwell for {kind}.
DECLARE
  now_us bigint;
  clock bigint;
  state bigint;
  tick bigint;
  pause_us bigint;
  waited_us bigint := 0;
BEGIN
  LOOP
    BEGIN
      PERFORM pg_advisory_xact_lock({locks}, %1$L::regclass::oid::integer);
      now_us := (date_part('epoch', clock_timestamp()) * 1e6)::bigint - ({epoch_us});
      clock := now_us / {tick_us};
      state := nextval(%1$L);
      -- Other sessions may count on before a setval, which must not undo a carry into the tick's bits. If they could
      -- get that far, the carry comes first.
      WHILE state & ({overflow} | {counter}) > {safe_counter} LOOP
        state := nextval(%1$L);
      END LOOP;
      IF state >> {guard} < clock AND clock < {end_tick} THEN
        state := setval(%1$L, clock << {guard});
      ELSIF state & {overflow} <> 0 THEN
        -- Calls that got no ID would in time use up the guard. This goes back over their values alone.
        PERFORM setval(%1$L, (state >> {guard} << {guard}) + {counter} + 1);
      END IF;
      -- Rolling this block back frees the lock now, and not at the end of the caller's transaction.
      RAISE SQLSTATE 'IDW00';
    EXCEPTION
      WHEN SQLSTATE 'IDW00' THEN NULL;
      WHEN lock_not_available THEN
        RAISE lock_not_available USING
          MESSAGE = concat('idwell: another session has held a lock for ', %1$L, ' for {lock_wait_ms} ms'),
          HINT = 'It may be stopped. Find it in pg_locks, with the classid {locks}, and resume or end it.';
    END;
    tick := state >> {guard};
    IF clock >= {end_tick} THEN
      RAISE sequence_generator_limit_exceeded USING MESSAGE = 'idwell: this function ran out of time bits at {end}',
        HINT = 'Correct the clock, or use a layout with a later epoch or a wider time field.';
    ELSIF tick > clock + {drift} THEN
      RAISE object_not_in_prerequisite_state USING
        MESSAGE = concat('idwell: the next ID would be ', round((tick::numeric * {tick_us} - now_us) / 1e6, 3),
          ' s ahead of the clock, and the pool allows {drift_text}'),
        HINT = 'Correct the clock if it was set back, or wait.';
    ELSIF state & {overflow} = 0 THEN
      RETURN tick << {time_shift} | {node_bits} | ((state & {counter}) << {sequence_shift});
    END IF;
    pause_us := (tick + 1) * {tick_us} - now_us;
    waited_us := waited_us + pause_us;
    IF waited_us > {longest_wait_us} THEN
      RAISE program_limit_exceeded USING
        MESSAGE = concat('idwell: this tick has no IDs left, and the next begins in ', round(pause_us / 1e6, 3), ' s'),
        HINT = CASE WHEN tick > clock THEN 'The tick is ahead of the clock. Correct the clock if it was set back, or wait.'
          ELSE 'Make fewer IDs, or use a layout with more sequence bits.' END;
    END IF;
    PERFORM pg_sleep(pause_us / 1e6);
  END LOOP;
END
$body$, state));
    EXECUTE format('REVOKE ALL ON FUNCTION %s() FROM PUBLIC', turn);

    -- The usual path. Setting the search path would slow it, so each operator has its schema.
    EXECUTE format('CREATE OR REPLACE FUNCTION %s() RETURNS bigint LANGUAGE plpgsql AS %L', maker, format($body$
-- Written by idwell for {kind}.
DECLARE
  clock bigint := ((pg_catalog.date_part('epoch', pg_catalog.clock_timestamp()) OPERATOR(pg_catalog.*) 1e6)::bigint
    OPERATOR(pg_catalog.-) ({epoch_us})) OPERATOR(pg_catalog./) {tick_us};
  state bigint := pg_catalog.nextval(%1$L);
BEGIN
  RETURN CASE
    WHEN (state OPERATOR(pg_catalog.>>) {guard}) OPERATOR(pg_catalog.>=) clock
      AND ((state OPERATOR(pg_catalog.>>) {guard}) OPERATOR(pg_catalog.-) {drift}) OPERATOR(pg_catalog.<=) clock
      AND (state OPERATOR(pg_catalog.&) {overflow}) OPERATOR(pg_catalog.=) 0
    THEN ((state OPERATOR(pg_catalog.>>) {guard}) OPERATOR(pg_catalog.<<) {time_shift})
      OPERATOR(pg_catalog.|) {node_bits}
      OPERATOR(pg_catalog.|) ((state OPERATOR(pg_catalog.&) {counter}) OPERATOR(pg_catalog.<<) {sequence_shift})
    ELSE %2$s()
  END;
END
$body$, state, turn));

    -- The node may have been leased since this sequence was last used on it.
    BEGIN
      SET LOCAL lock_timeout = {lock_wait_ms};
      PERFORM pg_advisory_xact_lock({locks}, state::regclass::oid::integer);
      EXECUTE format('SELECT last_value FROM %s', state) INTO reached;
      IF reached < {first_state} THEN
        PERFORM setval(state, {first_state}, false);
      END IF;
      RAISE SQLSTATE 'IDW00';
    EXCEPTION WHEN SQLSTATE 'IDW00' THEN NULL;
    END;
    IF clock_timestamp() < '{ready}' THEN
      RAISE WARNING '%() refuses calls until {ready}, since earlier times on its node may be in use', maker;
    END IF;
    RAISE NOTICE '%() is ready', maker USING HINT = format(
      'Another role needs: GRANT USAGE ON SCHEMA %s TO ROLE; GRANT USAGE ON SEQUENCE %s TO ROLE;'
      ' GRANT EXECUTE ON FUNCTION %s(), %s() TO ROLE;',
      concat_ws(', ', quote_ident(home), nullif(place, quote_ident(home))), state, maker, turn);
  END;
