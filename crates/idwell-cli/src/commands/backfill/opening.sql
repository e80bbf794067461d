-- Written by idwell backfill. Run it with: psql -v ON_ERROR_STOP=1 -f FILE
-- It locks and rewrites each table that holds the keys. If any step fails, nothing changes.
BEGIN;
SET LOCAL client_encoding = 'UTF8';
SET LOCAL row_security = off;
CREATE TEMPORARY TABLE idwell_named (tab regclass, col name, is_key boolean) ON COMMIT DROP;
CREATE TEMPORARY TABLE idwell_map (old_key text COLLATE "C" PRIMARY KEY, new_key text NOT NULL) ON COMMIT DROP;
