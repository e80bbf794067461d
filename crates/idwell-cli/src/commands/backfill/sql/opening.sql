-- Written by idwell backfill. Run it with: psql -v ON_ERROR_STOP=1 -f FILE
-- It locks and rewrites each table that holds the keys. If any step fails, nothing changes.
-- A stricter level would hide the rows that were written just before the locks were taken.
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL client_encoding = 'UTF8';
SET LOCAL row_security = off;
-- The planner overrates the small queries below, and would spend longer compiling them than running them.
SET LOCAL jit = off;
-- A table cannot be altered while a deferred check on it is pending.
SET CONSTRAINTS ALL IMMEDIATE;
CREATE TEMPORARY TABLE idwell_options (new_type regtype, declaration text, new_default text, old_column name)
  ON COMMIT DROP;
CREATE TEMPORARY TABLE idwell_named (tab regclass, col name, is_key boolean) ON COMMIT DROP;
CREATE TEMPORARY TABLE idwell_map (old_key text COLLATE "C" PRIMARY KEY, new_key text NOT NULL) ON COMMIT DROP;
-- Every column that holds the keys.
CREATE TEMPORARY TABLE idwell_columns (tab regclass, num smallint, is_key boolean, PRIMARY KEY (tab, num))
  ON COMMIT DROP;
