
CREATE FUNCTION pg_temp.idwell_new(wanted text, place text) RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  mapped text;
BEGIN
  SELECT new_key INTO mapped FROM pg_temp.idwell_map WHERE old_key = wanted COLLATE "C";
  IF NOT FOUND THEN
    RAISE '% holds the key %, which the export lacks', place, quote_literal(wanted)
      USING HINT = 'Stop the writers, export every row again, and mend references to rows that are gone.';
  END IF;
  RETURN mapped;
END $$;

-- Finds a key that the export lacks before any table is rewritten, and in the key's own table first.
CREATE PROCEDURE pg_temp.idwell_check_keys() LANGUAGE plpgsql AS $$
DECLARE
  item record;
BEGIN
  FOR item IN SELECT * FROM idwell_details WHERE NOT follows_parent ORDER BY is_key DESC, tab, num LOOP
    EXECUTE format('SELECT pg_temp.idwell_new(r.%1$I::text, %2$L) FROM %3$s r WHERE r.%1$I IS NOT NULL
      AND NOT EXISTS (SELECT FROM pg_temp.idwell_map m WHERE m.old_key = r.%1$I::text COLLATE "C")',
      item.attname, item.place, item.tab);
  END LOOP;
END $$;

-- Adds the column for the old key, still empty.
CREATE PROCEDURE pg_temp.idwell_add_old_column() LANGUAGE plpgsql AS $$
DECLARE
  item record;
BEGIN
  FOR item IN
    SELECT * FROM idwell_details, idwell_options WHERE is_key AND NOT follows_parent AND old_column IS NOT NULL
  LOOP
    -- New rows have no old key, so a domain's default and NOT NULL must not come along.
    WHILE (SELECT typtype = 'd' FROM pg_type WHERE oid = item.atttypid) LOOP
      SELECT typbasetype, typtypmod INTO item.atttypid, item.atttypmod FROM pg_type WHERE oid = item.atttypid;
    END LOOP;
    EXECUTE format('ALTER TABLE %s ADD %I %s %s', item.tab, item.old_column,
      format_type(item.atttypid, item.atttypmod), 'COLLATE ' || nullif(item.attcollation, 0)::regcollation);
  END LOOP;
END $$;

-- A CHECK may compare two columns, so they must get their new keys in one statement. Where one of them is already
-- bigint, that is an UPDATE, and the other has to be wide enough by then.
CREATE PROCEDURE pg_temp.idwell_widen_neighbours() LANGUAGE plpgsql AS $$
DECLARE
  step text;
BEGIN
  FOR step IN
    SELECT format('ALTER TABLE %s ', tab) || string_agg(format('ALTER %I TYPE bigint', attname), ', ')
    FROM idwell_details
    WHERE atttypid IN ('smallint'::regtype, 'integer'::regtype) AND NOT follows_parent
      AND tab IN (SELECT tab FROM idwell_details WHERE keeps_type AND atttypid = 'bigint'::regtype)
    GROUP BY tab
  LOOP
    EXECUTE step;
  END LOOP;
END $$;

-- A unique index is checked row by row, so an update fails if one row's new key is still another's old key. If that
-- can happen, each row first gets a spare key, which is neither. The spare keys sort as the new ones do.
CREATE TEMPORARY TABLE idwell_spares (new_key text COLLATE "C" PRIMARY KEY, spare text COLLATE "C" UNIQUE)
  ON COMMIT DROP;

CREATE PROCEDURE pg_temp.idwell_choose_spares() LANGUAGE plpgsql AS $$
DECLARE
  new_type constant regtype := (SELECT o.new_type FROM idwell_options o);
  is_integer constant boolean := new_type = 'bigint'::regtype;
  lowest bigint := 0;
  width int;
  total bigint;
BEGIN
  IF NOT EXISTS (SELECT FROM idwell_details WHERE keeps_type) OR NOT EXISTS (
    SELECT FROM idwell_map a JOIN idwell_map b ON b.old_key = a.new_key COLLATE "C" AND b.old_key <> a.old_key
  ) THEN
    RETURN;
  END IF;
  SELECT count(*), max(length(new_key)) INTO total, width FROM idwell_map;
  IF is_integer THEN
    -- Near the new keys, a range partition or a CHECK is likeliest to take them.
    SELECT min(new_key::bigint) INTO lowest FROM idwell_map;
  END IF;
  INSERT INTO idwell_spares
    SELECT new_key, spare FROM (
      SELECT new_key, row_number() OVER (ORDER BY lpad(new_key, width, '0') COLLATE "C") FROM idwell_map
    ) wanted JOIN (
      -- The old and new keys can take up at most two thirds of these.
      SELECT spare, row_number() OVER (ORDER BY n) FROM (
        SELECT n, CASE WHEN is_integer THEN n::text
          WHEN new_type = 'uuid'::regtype THEN lpad(n::text, 32, '0')::uuid::text
          ELSE lpad(n::text, width, '0') END COLLATE "C" AS spare
        FROM generate_series(lowest, lowest + 3 * total) n
      ) candidates
      WHERE NOT EXISTS (SELECT FROM idwell_map WHERE old_key = spare)
        AND NOT EXISTS (SELECT FROM idwell_map WHERE new_key = spare)
    ) free USING (row_number);
  ANALYZE idwell_spares;
END $$;

-- A column that keeps its type is updated, which no view or policy can block.
CREATE PROCEDURE pg_temp.idwell_update_columns() LANGUAGE plpgsql AS $$
DECLARE
  has_spares constant boolean := EXISTS (SELECT FROM idwell_spares);
  mapped constant text := 'pg_temp.idwell_new(r.%1$I::text, %3$L)';
  there constant text := CASE WHEN has_spares
    THEN '(SELECT s.spare FROM pg_temp.idwell_spares s WHERE s.new_key = ' || mapped || ')' ELSE mapped END;
  back constant text := '(SELECT s.new_key FROM pg_temp.idwell_spares s WHERE s.spare = r.%1$I::text)';
  item record;
BEGIN
  -- Partitions are updated through their parent, so that rows can move between them. Any other table is updated
  -- alone, since a child with two parents would otherwise be updated twice.
  FOR item IN
    SELECT CASE relkind WHEN 'r' THEN 'ONLY ' ELSE '' END || tab AS target,
      concat_ws(', ', string_agg(format('%1$I = ' || there || '::%2$s', attname, new_type, place), ', '),
        min(quote_ident(old_column) || ' = r.' || quote_ident(attname)) FILTER (WHERE is_key)) AS first_pass,
      string_agg(format('%1$I = ' || back || '::%2$s', attname, new_type), ', ') AS second_pass,
      string_agg(format('r.%I IS NOT NULL', attname), ' OR ') AS has_key
    FROM idwell_details, idwell_options WHERE keeps_type AND NOT (relispartition AND follows_parent)
    GROUP BY tab, relkind, depth ORDER BY depth DESC, bool_or(is_key) DESC, tab
  LOOP
    EXECUTE format('UPDATE %s r SET %s WHERE %s', item.target, item.first_pass, item.has_key);
    IF has_spares THEN
      EXECUTE format('UPDATE %s r SET %s WHERE %s', item.target, item.second_pass, item.has_key);
    END IF;
  END LOOP;
END $$;

-- One rewrite of each other table, which keeps its indexes and the order of its columns, and fires no row trigger.
CREATE PROCEDURE pg_temp.idwell_alter_columns() LANGUAGE plpgsql AS $$
DECLARE
  step text;
BEGIN
  FOR step IN
    SELECT format('ALTER TABLE %s ', c.tab) || concat_ws(', ',
      string_agg(format('ALTER %1$I TYPE %2$s USING pg_temp.idwell_new(%1$I::text, %3$L)::%4$s',
        c.attname, o.declaration, c.place, o.new_type), ', '),
      -- Each USING sees the row as it was, so the same rewrite copies the old key.
      min('ALTER ' || quote_ident(a.attname) || format(' TYPE %s %s USING %I', format_type(a.atttypid, a.atttypmod),
        'COLLATE ' || nullif(a.attcollation, 0)::regcollation, c.attname)))
    FROM idwell_details c CROSS JOIN idwell_options o
      LEFT JOIN pg_attribute a ON c.is_key AND a.attrelid = c.tab AND a.attname = o.old_column
    WHERE NOT c.keeps_type AND NOT c.follows_parent
    GROUP BY c.tab ORDER BY bool_or(c.is_key) DESC, c.tab
  LOOP
    EXECUTE step;
  END LOOP;
END $$;
