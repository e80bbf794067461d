-- Written by idwell sql generator, for PostgreSQL 13 and later. Run it as the owner of the function's schema.
-- It is one statement, so it changes all or nothing, and it can be run again at any time.
{about}DO $idwell$
DECLARE
  own_path constant pg_catalog.text := pg_catalog.current_setting('search_path');
  own_timeout constant pg_catalog.text := pg_catalog.current_setting('lock_timeout');
  home constant pg_catalog.text := coalesce({schema}, pg_catalog.current_schema());
  maker pg_catalog.text;
BEGIN
  PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
  IF current_setting('server_version_num')::integer < 130000 THEN
    RAISE 'this script needs PostgreSQL 13 or later';
  END IF;
  IF home IS NULL OR starts_with(home, 'pg_') THEN
    RAISE 'the function needs a schema of yours' USING HINT = 'Name one: --function SCHEMA.NAME';
  END IF;
  maker := format('%I.%I', home, {name});
  IF own_timeout = '0' THEN
    SET LOCAL lock_timeout = '30s';
  END IF;
  -- Runs of this script take turns.
  BEGIN
    PERFORM pg_advisory_xact_lock({locks}, 0);
  EXCEPTION WHEN lock_not_available THEN
    RAISE lock_not_available USING MESSAGE = 'a transaction that ran such a script is still open',
      HINT = 'Run this again when it has ended.';
  END;
  IF strpos(pg_get_functiondef(to_regprocedure(maker || '()')), '-- Written by idwell for {kind}.') = 0 THEN
    RAISE 'the function %() exists, and idwell did not write it for this layout', maker
      USING HINT = 'Choose another name, or drop or rename that function.';
  END IF;
  IF to_regprocedure(format('pg_catalog.%I()', {name})) IS NOT NULL THEN
    RAISE WARNING 'PostgreSQL has a function of this name too, so call this one with its schema: %()', maker;
  END IF;

{work}
  PERFORM set_config('lock_timeout', own_timeout, true), set_config('search_path', own_path, true);
END
$idwell$;
