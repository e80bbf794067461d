
-- The statements that put back what was set aside.
CREATE TEMPORARY TABLE idwell_later (turn int GENERATED ALWAYS AS IDENTITY, step text) ON COMMIT DROP;

-- Foreign keys come back with their actions and comments, and are checked then.
CREATE PROCEDURE pg_temp.idwell_drop_foreign_keys() LANGUAGE plpgsql AS $$
DECLARE
  item record;
BEGIN
  FOR item IN
    SELECT k.conrelid::regclass AS tab, k.conname, pg_get_constraintdef(k.oid) AS definition, remark,
      k.conparentid <> 0 AS is_copy
    FROM pg_constraint k CROSS JOIN obj_description(k.oid, 'pg_constraint') remark
    WHERE k.contype = 'f' AND (k.conparentid = 0 OR EXISTS (
      -- A partition's copy that has its own name or comment is added first, and the parent's then adopts it.
      SELECT FROM pg_constraint p JOIN pg_class t ON t.oid = p.confrelid
      WHERE p.oid = k.conparentid AND t.relkind = 'r' AND (p.conname <> k.conname OR remark IS NOT NULL)
    )) AND EXISTS (
      SELECT FROM idwell_details c JOIN pg_attribute a ON a.attrelid = c.tab AND a.attnum = ANY (k.confkey)
      -- An update can also change a generated column, or take a row out of its partition. Either would set off
      -- the actions of a foreign key to another column, such as ON DELETE CASCADE.
      WHERE c.tab = k.confrelid AND (a.attnum = c.num OR a.attgenerated <> '' OR c.relispartition)
    )
    ORDER BY (SELECT count(*) FROM pg_partition_ancestors(k.conrelid) WHERE k.conparentid <> 0) DESC, k.oid
  LOOP
    IF NOT item.is_copy THEN
      EXECUTE format('ALTER TABLE %s DROP CONSTRAINT %I', item.tab, item.conname);
    END IF;
    INSERT INTO idwell_later (step) VALUES
      (format('ALTER TABLE %s ADD CONSTRAINT %I %s', item.tab, item.conname, item.definition)),
      (format('COMMENT ON CONSTRAINT %I ON %s IS %L', item.conname, item.tab, item.remark));
  END LOOP;
END $$;

-- Serial defaults and identities go. A reference's constant default is a key, so it gets that key's new ID.
CREATE PROCEDURE pg_temp.idwell_drop_defaults() LANGUAGE plpgsql AS $$
DECLARE
  item record;
  initial text;
BEGIN
  -- From PostgreSQL 17 on, a partition loses its identity with its parent, and only so.
  LOOP
    SELECT * INTO item FROM idwell_details WHERE attidentity <> '' ORDER BY depth LIMIT 1;
    EXIT WHEN NOT FOUND;
    EXECUTE format('ALTER TABLE %s ALTER %I DROP IDENTITY', item.tab, item.attname);
  END LOOP;

  FOR item IN
    SELECT c.*, pg_get_expr(d.adbin, d.adrelid) AS expression
    FROM idwell_details c JOIN pg_attrdef d ON d.adrelid = c.tab AND d.adnum = c.num ORDER BY c.tab, c.num
  LOOP
    IF NOT item.is_key AND item.expression !~ '^(nextval[(]|NULL::)' THEN
      IF item.expression !~ '^([0-9]+|''([^'']|'''')*''::[a-z ]+)$' THEN
        RAISE 'the default of % is not a constant', item.place
          USING HINT = 'Drop it before the migration, and set one that gives a new ID after.';
      END IF;
      EXECUTE format('SELECT (%s)::text', item.expression) INTO initial;
      INSERT INTO idwell_later (step) VALUES (format('ALTER TABLE ONLY %s ALTER %I SET DEFAULT %L',
        item.tab, item.attname, pg_temp.idwell_new(initial, 'the default of ' || item.place)));
    END IF;
    EXECUTE format('ALTER TABLE ONLY %s ALTER %I DROP DEFAULT', item.tab, item.attname);
  END LOOP;
END $$;

-- No trigger or rule may act on an update of the keys, and no policy may hide a row from it.
CREATE PROCEDURE pg_temp.idwell_suspend_hooks() LANGUAGE plpgsql AS $$
DECLARE
  item record;
BEGIN
  FOR item IN
    SELECT * FROM (
      -- Before PostgreSQL 15, tgisinternal is also set on a partition's copy of a user's trigger.
      SELECT tgrelid::regclass, 'TRIGGER', tgname, tgenabled FROM pg_trigger
      WHERE NOT EXISTS (SELECT FROM pg_constraint k WHERE k.oid = tgconstraint AND k.contype <> 't')
      UNION ALL
      SELECT ev_class::regclass, 'RULE', rulename, ev_enabled FROM pg_rewrite
    ) hooks (tab, kind, name, state)
    WHERE state <> 'D' AND tab IN (SELECT tab FROM idwell_details WHERE keeps_type)
  LOOP
    EXECUTE format('ALTER TABLE ONLY %s DISABLE %s %I', item.tab, item.kind, item.name);
    INSERT INTO idwell_later (step) VALUES (format('ALTER TABLE ONLY %s ENABLE %s %s %I', item.tab,
      CASE item.state WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, item.kind, item.name));
  END LOOP;

  FOR item IN SELECT DISTINCT tab FROM idwell_columns JOIN pg_class t ON t.oid = tab WHERE relforcerowsecurity LOOP
    EXECUTE format('ALTER TABLE ONLY %s NO FORCE ROW LEVEL SECURITY', item.tab);
    INSERT INTO idwell_later (step) VALUES (format('ALTER TABLE ONLY %s FORCE ROW LEVEL SECURITY', item.tab));
  END LOOP;
END $$;
