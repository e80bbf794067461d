
ANALYZE idwell_map;

-- Every change is in this one statement, so none is kept even if psql is set to go on after an error.
DO $$
DECLARE
  item record;
BEGIN
  CALL pg_temp.idwell_find_columns();
  CALL pg_temp.idwell_check_columns();

  CALL pg_temp.idwell_drop_foreign_keys();
  CALL pg_temp.idwell_drop_defaults();
  CALL pg_temp.idwell_suspend_hooks();
  CALL pg_temp.idwell_check_keys();

  CALL pg_temp.idwell_add_old_column();
  CALL pg_temp.idwell_widen_neighbours();
  CALL pg_temp.idwell_choose_spares();
  CALL pg_temp.idwell_update_columns();
  CALL pg_temp.idwell_alter_columns();

  INSERT INTO idwell_later (step)
    SELECT format('ALTER TABLE %s ALTER %I SET DEFAULT %s', tab, attname, to_regprocedure(new_default))
    FROM idwell_details, idwell_options WHERE is_key AND NOT follows_parent AND new_default IS NOT NULL;
  FOR item IN SELECT step FROM idwell_later ORDER BY turn LOOP
    EXECUTE item.step;
  END LOOP;
END $$;

DROP VIEW idwell_details;
DROP ROUTINE pg_temp.idwell_new, pg_temp.idwell_find_columns, pg_temp.idwell_check_columns, pg_temp.idwell_check_keys,
  pg_temp.idwell_drop_foreign_keys, pg_temp.idwell_drop_defaults, pg_temp.idwell_suspend_hooks,
  pg_temp.idwell_add_old_column, pg_temp.idwell_widen_neighbours, pg_temp.idwell_choose_spares,
  pg_temp.idwell_update_columns, pg_temp.idwell_alter_columns;
COMMIT;
