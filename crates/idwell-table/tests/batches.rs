//! Batches, on any number of threads, give what the parser gives one row at a time.
//!
//! Each table is far longer than the head that is read first, and has a trap on each border between reads.

use std::fmt::Write;
use std::num::NonZeroUsize;

use idwell::{Error, Result};
use idwell_table::{Additions, Destination, Filler, Input, KeyReader, NewColumn, ReadOptions, Row, Table};
use idwell_testkit::hostile::rows;

const SEEDS: u64 = 24;
const THREADS: [usize; 2] = [1, 5];
/// The bytes that are read first, and then at a time.
const HEAD: usize = 1 << 20;
const READ: usize = 128 << 10;

/// A table, and the same with each row's number as a new cell.
#[derive(Default)]
struct Pair {
    plain: Vec<u8>,
    numbered: Vec<u8>,
}

impl Pair {
    fn line(&mut self, body: impl AsRef<[u8]>, new: &str, ending: &str) {
        self.plain.extend([body.as_ref(), ending.as_bytes()].concat());
        self.numbered.extend([body.as_ref(), new.as_bytes(), ending.as_bytes()].concat());
    }
}

/// Also gives the number of good rows. With an odd seed, a bad line follows them.
fn table(seed: u64) -> (Pair, u64) {
    let (d, ending) = ([",", ";", "\t"][seed as usize % 3], ["\n", "\r\n"][seed as usize / 2 % 2]);
    let (mut pair, mut number) = (Pair::default(), 0);
    pair.line(format!("id{d}key{d}note"), &format!("{d}new"), ending);
    for border in (0..5).map(|reads| HEAD + reads * READ) {
        // The last plain row ends from 0 to 23 bytes before the border.
        let end = border - (seed as usize + border / READ * 5) % 24;
        while pair.plain.len() < end {
            number += 1;
            let start = format!("{number}{d}é{}{d}", number % 7);
            let room = end - pair.plain.len() - start.len() - ending.len();
            let note = "x".repeat(if room < 300 { room } else { number as usize % 200 });
            pair.line(start + &note, &format!("{d}{number}"), ending);
        }
        for (at, row) in
            (0..20).flat_map(|more| rows(seed << 32 | (border + more) as u64, d != "\t")).enumerate()
        {
            number += 1;
            let (key, new) = (row.key.replace('"', "\"\""), format!("{d}{number}"));
            match (at as u64 + seed + row.note.len() as u64) % 8 {
                0 => pair.line(format!("{number}{d}{d}"), &new, ending),
                1 => pair.line(format!("{number}{d}a{d}b"), &new, "\r"),
                2 => pair.line(format!(" {number}{d}NULL{d}5\" disk"), &new, "\r\n"),
                3 if border > HEAD + 2 * READ => {
                    pair.line([b"7", d.as_bytes(), b"caf\xe9", d.as_bytes()].concat(), &new, ending)
                }
                4 if d != "\t" => {
                    let rows = format!("1{d}a{d}b{ending}").repeat(20);
                    pair.line(format!("{number}{d}a{d}\"{ending}{rows}\""), &new, ending)
                }
                5 => {
                    pair.line(format!("{d}{d}"), "", ending);
                    number -= 1;
                }
                _ => pair.line(format!("{number}{d}\"{key}\"{d}b"), &new, ending),
            }
        }
    }
    if seed % 2 == 1 {
        let bad = [format!("1{d}a"), format!("1{d}a{d}b{d}c"), "(3 rows)".into()];
        pair.plain.extend(format!("{}\n", bad[seed as usize / 6 % 3]).bytes());
        pair.plain.extend(format!("1{d}a{d}b\n").repeat(50_000).bytes());
    }
    (pair, number)
}

fn open(bytes: &[u8], threads: usize) -> Table {
    let input =
        Input { name: "table".into(), bytes: Box::new(std::io::Cursor::new(bytes.to_vec())), file: None };
    let options =
        ReadOptions { keeps_everything: true, threads: NonZeroUsize::new(threads), ..ReadOptions::default() };
    Table::open(input, &options, &["id"]).unwrap()
}

fn describe(row: Row) -> String {
    let key = KeyReader::default().read(&row, 1).ok();
    format!("{} {:?} {key:?}", row.number(), [0, 1, 2].map(|column| row.cell(column)))
}

/// Each row, and then the error, from the parser alone.
fn one_by_one(bytes: &[u8]) -> (Vec<String>, Result<(), String>) {
    let (mut table, mut read) = (open(bytes, 1), Vec::new());
    loop {
        match table.next_row() {
            Ok(Some(row)) => read.push(describe(row)),
            end => return (read, end.map(drop).map_err(|error| error.to_string())),
        }
    }
}

#[test]
fn batches_give_the_parsers_rows_and_its_error() {
    for seed in 0..SEEDS {
        let (pair, count) = table(seed);
        let (expected, end) = one_by_one(&pair.plain);
        assert_eq!((expected.len() as u64, end.is_ok()), (count, seed % 2 == 0), "seed {seed}: {end:?}");
        for threads in THREADS {
            let mut read = Vec::new();
            let outcome = open(&pair.plain, threads).for_each_row(describe, |row, prepared| {
                assert_eq!(prepared, describe(row));
                read.push(prepared);
                Ok::<_, Error>(())
            });
            assert_eq!(outcome.map_err(|error| error.to_string()), end, "seed {seed}");
            assert!(read == expected, "seed {seed}, {threads} threads");
        }
    }
}

#[test]
fn an_error_of_the_caller_comes_before_a_later_one_of_the_table() {
    let (pair, count) = table(1);
    for threads in THREADS {
        let take = |row: Row, ()| {
            if row.number() < count { Ok(()) } else { Err(Error::id(row.number().to_string())) }
        };
        let error = open(&pair.plain, threads).for_each_row(|_| (), take).unwrap_err();
        assert_eq!(error.to_string(), count.to_string());
    }
}

/// Writes each row's number, and remembers it.
#[derive(Clone)]
struct Numberer(Vec<u64>);

impl Filler for Numberer {
    fn fill(&mut self, row: Row, cells: &mut [String]) -> bool {
        self.0.push(row.number());
        write!(cells[0], "{}", row.number()).is_ok()
    }

    fn append(&mut self, row: Row, delimiter: u8, out: &mut Vec<u8>) -> bool {
        let is_taken = !row.number().is_multiple_of(3);
        if is_taken {
            self.0.push(row.number());
            out.extend(format!("{}{}", char::from(delimiter), row.number()).bytes());
        }
        is_taken
    }
}

/// Also gives the rows' numbers in the order in which they were settled.
fn rewrite(
    table: Table,
    write: impl FnMut(&mut Vec<u8>) -> Result<()> + Send,
) -> (Vec<u64>, Result<(), String>) {
    let columns = vec![NewColumn { name: "new".into(), width: 3, bits: Some(32) }];
    let (new, mut settled) = (Additions { columns, id_column: 0, protects_numbers: false }, Vec::new());
    let settle = |filler: &mut Numberer| settled.append(&mut filler.0);
    let outcome = table.rewrite(&new, Destination::File, write, Numberer(Vec::new()), settle);
    (settled, outcome.map_err(|error| error.to_string()))
}

#[test]
fn a_rewritten_table_has_every_byte_up_to_its_error() {
    for seed in 0..SEEDS {
        let (pair, count) = table(seed);
        let end = one_by_one(&pair.plain).1;
        for threads in THREADS {
            let mut out = Vec::new();
            let (settled, outcome) = rewrite(open(&pair.plain, threads), |chunk| {
                out.append(chunk);
                Ok(())
            });
            assert_eq!(outcome, end, "seed {seed}");
            assert!(
                out == pair.numbered && settled.into_iter().eq(1..=count),
                "seed {seed}, {threads} threads"
            );
        }
    }
}

#[test]
fn no_row_is_written_after_a_write_fails() {
    let (pair, _) = table(0);
    for threads in THREADS {
        let mut chunks = 0;
        let (_, outcome) = rewrite(open(&pair.plain, threads), |chunk| {
            chunks += usize::from(!std::mem::take(chunk).is_empty());
            if chunks < 3 { Ok(()) } else { Err(Error::id("closed")) }
        });
        assert_eq!((chunks, outcome), (3, Err("closed".into())));
    }
}
