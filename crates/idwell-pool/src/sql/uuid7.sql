  -- Setting the search path would slow it, so each operator has its schema.
  EXECUTE format('CREATE OR REPLACE FUNCTION %s() RETURNS uuid LANGUAGE plpgsql PARALLEL SAFE AS %L', maker, $body$
-- Written by idwell for uuid7.
DECLARE
  moment constant timestamp with time zone := pg_catalog.clock_timestamp();
  now_us constant bigint := pg_catalog.date_part('epoch', moment) OPERATOR(pg_catalog.*) 1e6;
  -- 48 bits of milliseconds, the version, and 12 bits for the part of a millisecond (RFC 9562, 6.2, method 3).
  head constant bigint := ((now_us OPERATOR(pg_catalog./) 1000) OPERATOR(pg_catalog.<<) 16)
    OPERATOR(pg_catalog.|) 28672
    OPERATOR(pg_catalog.|) ((pg_catalog.mod(now_us, 1000) OPERATOR(pg_catalog.<<) 12) OPERATOR(pg_catalog./) 1000);
  -- A v4 has the variant and 62 random bits in its second half.
  id constant pg_catalog.uuid := pg_catalog.encode(
    overlay(pg_catalog.uuid_send(pg_catalog.gen_random_uuid()) PLACING pg_catalog.int8send(head) FROM 1 FOR 8),
    'hex')::pg_catalog.uuid;
BEGIN
  -- The session's next call must see a later microsecond, or its ID could be lower.
  FOR spin IN 1..1000 LOOP
    EXIT WHEN pg_catalog.clock_timestamp() OPERATOR(pg_catalog.<>) moment;
  END LOOP;
  RETURN id;
END
$body$);
