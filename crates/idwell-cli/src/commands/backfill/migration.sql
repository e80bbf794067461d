ANALYZE idwell_map;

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

CREATE TEMPORARY TABLE idwell_columns (tab regclass, num smallint, is_key boolean, PRIMARY KEY (tab, num))
  ON COMMIT DROP;

DO $$
DECLARE
  new_type constant text := '{type}';
  item record;
  numbers smallint[];
  initial text;
  step text;
  restore text[] := '{}';
BEGIN
  -- A column has the exact name, or else is the only one with that name in any letter case.
  FOR item IN SELECT * FROM idwell_named ORDER BY is_key DESC LOOP
    SELECT coalesce(array_agg(attnum) FILTER (WHERE attname = item.col), array_agg(attnum)) INTO numbers
      FROM pg_attribute WHERE attrelid = item.tab AND attnum > 0 AND lower(attname) = lower(item.col);
    IF cardinality(numbers) IS DISTINCT FROM 1 THEN
      RAISE '% has no column %', item.tab, quote_ident(item.col);
    END IF;
    INSERT INTO idwell_columns VALUES (item.tab, numbers[1], item.is_key) ON CONFLICT DO NOTHING;
  END LOOP;

  -- Add each column that refers to one of these, however indirectly. The locks keep new constraints out.
  LOOP
    FOR item IN SELECT DISTINCT tab FROM idwell_columns ORDER BY tab LOOP
      EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', item.tab);
    END LOOP;
    INSERT INTO idwell_columns
      SELECT k.conrelid, k.conkey[array_position(k.confkey, c.num)], false
      FROM pg_constraint k JOIN idwell_columns c ON k.confrelid = c.tab AND c.num = ANY (k.confkey)
      WHERE k.contype = 'f' AND k.conparentid = 0
      ON CONFLICT DO NOTHING;
    EXIT WHEN NOT FOUND;
  END LOOP;

  -- Set the foreign keys aside, with their actions and comments.
  FOR item IN
    SELECT conrelid::regclass AS tab, conname, pg_get_constraintdef(k.oid) AS definition,
      obj_description(k.oid, 'pg_constraint') AS remark
    FROM pg_constraint k
    WHERE contype = 'f' AND conparentid = 0
      AND EXISTS (SELECT FROM idwell_columns c WHERE k.confrelid = c.tab AND c.num = ANY (k.confkey))
    ORDER BY k.oid
  LOOP
    EXECUTE format('ALTER TABLE %s DROP CONSTRAINT %I', item.tab, item.conname);
    restore := restore || format('ALTER TABLE %s ADD CONSTRAINT %I %s', item.tab, item.conname, item.definition)
      || format('COMMENT ON CONSTRAINT %I ON %s IS %L', item.conname, item.tab, item.remark);
  END LOOP;

  -- Serial defaults and identities go. A reference's constant default is a key, so it gets that key's new ID.
  FOR item IN
    SELECT c.tab, c.is_key, a.attname, pg_get_expr(d.adbin, d.adrelid) AS expression
    FROM idwell_columns c JOIN pg_attribute a ON a.attrelid = c.tab AND a.attnum = c.num
      LEFT JOIN pg_attrdef d ON d.adrelid = c.tab AND d.adnum = c.num
    WHERE a.attidentity <> '' OR a.atthasdef
  LOOP
    IF item.expression IS NULL THEN
      EXECUTE format('ALTER TABLE %s ALTER %I DROP IDENTITY', item.tab, item.attname);
      CONTINUE;
    END IF;
    IF NOT item.is_key AND item.expression !~ '^(nextval[(]|NULL::)' THEN
      IF item.expression !~ '^([0-9]+|''([^'']|'''')*''::[a-z ]+)$' THEN
        RAISE 'the default of %.% is not a constant', item.tab, quote_ident(item.attname)
          USING HINT = 'Drop it before the migration, and set one that gives a new ID after.';
      END IF;
      EXECUTE format('SELECT (%s)::text', item.expression) INTO initial;
      restore := restore || format('ALTER TABLE %s ALTER %I SET DEFAULT %L', item.tab, item.attname,
        pg_temp.idwell_new(initial, format('the default of %s.%I', item.tab, item.attname)));
    END IF;
    EXECUTE format('ALTER TABLE %s ALTER %I DROP DEFAULT', item.tab, item.attname);
  END LOOP;

  -- One rewrite of each table, which keeps its indexes and the order of its columns, and fires no row trigger.
  FOR step IN
    SELECT format('ALTER TABLE %s ', c.tab) || string_agg(
      format('ALTER %1$I TYPE %2$s USING pg_temp.idwell_new(%1$I::text, %3$L)::%2$s',
        a.attname, new_type, format('%s.%I', c.tab, a.attname)), ', ')
    FROM idwell_columns c JOIN pg_attribute a ON a.attrelid = c.tab AND a.attnum = c.num
    GROUP BY c.tab ORDER BY bool_or(c.is_key) DESC, c.tab
  LOOP
    EXECUTE step;
  END LOOP;

  FOREACH step IN ARRAY restore LOOP
    EXECUTE step;
  END LOOP;
END $$;

DROP FUNCTION pg_temp.idwell_new(text, text);
COMMIT;
