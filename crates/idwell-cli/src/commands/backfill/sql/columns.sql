
-- What the catalog says of each column that holds the keys.
CREATE TEMPORARY VIEW idwell_details AS
  SELECT c.*, a.attname, format('%s.%I', c.tab, a.attname) AS place, a.atttypid, a.atttypmod, a.attcollation,
    a.attidentity, a.attgenerated, t.relkind, t.relispartition,
    a.atttypid = o.new_type AND a.attcollation IN (0, 'pg_catalog."C"'::regcollation) AS keeps_type,
    -- A parent table's column is one of these too.
    EXISTS (
      SELECT FROM pg_inherits i JOIN idwell_columns p ON p.tab = i.inhparent
        JOIN pg_attribute pa ON pa.attrelid = p.tab AND pa.attnum = p.num
      WHERE i.inhrelid = c.tab AND pa.attname = a.attname
    ) AS follows_parent,
    (SELECT count(*) FROM pg_partition_ancestors(c.tab)) AS depth
  FROM idwell_columns c JOIN pg_attribute a ON a.attrelid = c.tab AND a.attnum = c.num
    JOIN pg_class t ON t.oid = c.tab CROSS JOIN idwell_options o;

-- Adds each column that inherits from one of these or refers to one, however indirectly.
CREATE PROCEDURE pg_temp.idwell_find_columns() LANGUAGE plpgsql AS $$
DECLARE
  item record;
BEGIN
  LOOP
    -- The locks keep new rows, constraints and partitions out.
    FOR item IN SELECT DISTINCT tab, relkind FROM idwell_details ORDER BY tab LOOP
      IF item.relkind NOT IN ('r', 'p') THEN
        RAISE '% is not a table of this database', item.tab
          USING HINT = 'The migration cannot change the keys in a view or a foreign table.';
      END IF;
      EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', item.tab);
    END LOOP;
    INSERT INTO idwell_columns AS known
      SELECT tab, num, bool_or(is_key) FROM (
        SELECT a.attrelid, a.attnum, c.is_key
        FROM idwell_details c JOIN pg_inherits i ON i.inhparent = c.tab
          JOIN pg_attribute a ON a.attrelid = i.inhrelid AND a.attname = c.attname
        UNION ALL
        SELECT k.conrelid, k.conkey[array_position(k.confkey, c.num)], false
        FROM pg_constraint k JOIN idwell_columns c ON k.confrelid = c.tab AND c.num = ANY (k.confkey)
        WHERE k.contype = 'f' AND k.conparentid = 0
      ) more (tab, num, is_key) GROUP BY tab, num
      ON CONFLICT (tab, num) DO UPDATE SET is_key = true WHERE excluded.is_key AND NOT known.is_key;
    EXIT WHEN NOT FOUND;
  END LOOP;
END $$;

-- Refuses, before any row is written, what would fail later or lose data.
CREATE PROCEDURE pg_temp.idwell_check_columns() LANGUAGE plpgsql AS $$
DECLARE
  item record;
BEGIN
  FOR item IN SELECT place FROM idwell_details WHERE attgenerated <> '' LOOP
    RAISE '% is a generated column, so it cannot be given new keys', item.place
      USING HINT = 'Make it a plain column first, with ALTER COLUMN ... DROP EXPRESSION.';
  END LOOP;

  -- Read through the parent, the column would hold old keys in some rows and new keys in others.
  FOR item IN
    SELECT c.place, format('%s.%I', i.inhparent::regclass, a.attname) AS parent
    FROM idwell_details c JOIN pg_inherits i ON i.inhrelid = c.tab
      JOIN pg_attribute a ON a.attrelid = i.inhparent AND a.attname = c.attname
    WHERE (a.attrelid, a.attnum) NOT IN (SELECT tab, num FROM idwell_columns) ORDER BY 1, 2
  LOOP
    RAISE '% holds the keys, but it is inherited from %, which would not change', item.place, item.parent
      USING HINT = format('If all of its rows hold these keys, add --fk %s.', item.parent);
  END LOOP;

  -- ADD COLUMN would merge the new column with a child table's, whose values would then be overwritten.
  FOR item IN
    SELECT c.tab, a.attname FROM idwell_columns c JOIN pg_attribute a ON a.attrelid = c.tab
    WHERE c.is_key AND a.attname = (SELECT old_column FROM idwell_options) ORDER BY c.tab
  LOOP
    RAISE '% already has a column %', item.tab, quote_ident(item.attname)
      USING HINT = 'Give --keep-old a name that is not in use.';
  END LOOP;

  FOR item IN
    SELECT c.place, format_type(c.atttypid, c.atttypmod) AS old_type, (SELECT declaration FROM idwell_options),
      string_agg(DISTINCT coalesce(pg_describe_object('pg_class'::regclass, r.ev_class, 0),
        pg_describe_object(d.classid, d.objid, 0)), ', ') AS users
    FROM idwell_details c
      JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = c.tab AND d.refobjsubid = c.num
      LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid AND r.ev_type = '1'
    WHERE NOT c.keeps_type AND d.classid = ANY ('{pg_rewrite, pg_policy, pg_trigger, pg_proc}'::regclass[])
    GROUP BY 1, 2 ORDER BY 1
  LOOP
    RAISE 'the type of % must change from % to %, but the column is used by: %',
      item.place, item.old_type, item.declaration, item.users
      USING HINT = 'Drop these before the migration, and create them again after.';
  END LOOP;
END $$;
