
-- Look up the names before the keys are loaded, so that a wrong one fails at once.
DO $$
DECLARE
  item record;
  numbers smallint[];
  maker pg_proc;
BEGIN
  -- A column has the exact name, or else is the only one with that name in any letter case.
  FOR item IN SELECT * FROM idwell_named ORDER BY is_key DESC LOOP
    SELECT coalesce(array_agg(attnum) FILTER (WHERE attname = item.col), array_agg(attnum)) INTO numbers
      FROM pg_attribute WHERE attrelid = item.tab AND attnum > 0 AND lower(attname) = lower(item.col);
    IF cardinality(numbers) IS DISTINCT FROM 1 THEN
      RAISE '% has no column %', item.tab, quote_ident(item.col);
    END IF;
    IF item.is_key AND (SELECT attinhcount > 0 FROM pg_attribute WHERE attrelid = item.tab AND attnum = numbers[1]) THEN
      RAISE '% inherits the column %', item.tab, quote_ident(item.col)
        USING HINT = 'Export the parent table, and name that with --table.';
    END IF;
    INSERT INTO idwell_columns VALUES (item.tab, numbers[1], item.is_key) ON CONFLICT DO NOTHING;
  END LOOP;

  SELECT * INTO STRICT item FROM idwell_options;
  IF item.new_default IS NOT NULL THEN
    SELECT * INTO maker FROM pg_proc WHERE oid = to_regprocedure(item.new_default) AND prokind = 'f';
    IF NOT FOUND THEN
      RAISE 'there is no function %', item.new_default
        USING HINT = 'Create it first, as with idwell sql generator. --default takes its exact name, without ().';
    END IF;
    IF maker.prorettype <> item.new_type OR maker.proretset THEN
      RAISE '% returns %, but the new key is %', item.new_default, pg_get_function_result(maker.oid), item.new_type
        USING HINT = 'Give --default a function that makes the kind of ID that --to names.';
    END IF;
  END IF;
END $$;

