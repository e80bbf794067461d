//! `idwell gen`

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use idwell::{Error, Kind, Maker, Seeded};
use idwell_pool::Generator;

use super::making::Making;
use crate::failure::{self, Result};
use crate::output::{self, CHUNK};
use crate::progress::Progress;
use crate::store::{Leasing, StoreFlags};
use crate::{args, interrupt, lines};

/// The most IDs asked for at once: a few chunks of text.
const BATCH: u64 = 4096;
const NAME_LINE: usize = 1 << 20;

const EXAMPLES: &str = "\
Examples:
  idwell gen v4 -n 10k
  idwell gen snowflake -n 5
  idwell gen instagram --field shard=1341
  idwell gen pool:receipts --scope acme
  idwell gen v5 --namespace dns --name www.example.com
  idwell gen v7 --at 2024-01-01
  idwell gen snowflake -n 1M --seed 1 --at 2025-01-01 --over 30d
  idwell gen time:41,worker:10,sequence:12,epoch=2025-01-01";

/// Make IDs, one a line
///
/// Any count streams in constant memory. Integer kinds lease a node number from a store and reserve their ticks
/// there first, so that no two processes can make the same ID; the slot is given back at the end.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A name such as v4, v7, objectid, snowflake or discord; a layout; or pool:NAME
    #[arg(default_value = "uuid7", value_parser = args::kind, long_help = kinds())]
    kind: Kind,
    /// How many, such as 1000, 10k or 5M [default: 1]
    #[arg(short = 'n', long, value_parser = args::count, conflicts_with = "names")]
    count: Option<u64>,
    /// Pin a node field; the rest are leased
    #[arg(long = "field", value_name = "NAME=VALUE", value_parser = args::field)]
    fields: Vec<(String, u64)>,
    #[command(flatten, next_help_heading = "Kinds that need no store")]
    making: Making,
    #[command(flatten, next_help_heading = "Snowflakes and tickets")]
    store: StoreFlags,
    #[command(flatten)]
    leasing: Leasing,
    /// For a series: whose counter to use, such as a tenant's; it needs no set-up
    #[arg(long, value_name = "TEXT")]
    scope: Option<String>,
}

fn kinds() -> String {
    let names: Vec<_> = Kind::built_in()
        .filter(|kind| *kind != Kind::Ticket && !kind.is_only_read())
        .map(|kind| kind.to_string())
        .collect();
    format!(
        "A name, a layout, or pool:NAME\n\nNames: {}. v1 to v8 stand for uuid1 to uuid8.\n\n\
         A layout lists fields from the top bit down, then its epoch and, unless it is 1ms, its tick: \
         time:39,sequence:8,machine:16,epoch=2014-09-01,tick=10ms",
        names.join(", ")
    )
}

impl Args {
    pub fn run(self) -> Result {
        let count = self.count.unwrap_or(1);
        if self.scope.is_some() && !matches!(self.kind, Kind::Pool(_)) {
            return Err(Error::argument(format!(
                "--scope is for a pool with a template, not for {}",
                self.kind
            ))
            .into());
        }
        if let Some(ids) = self.making.seeded(&self.kind, &self.fields, count)? {
            return print_seeded(ids, count);
        }
        if self.kind.is_leased() {
            return self.lease(count);
        }
        self.check_leasing_flags(&self.kind)?;
        let mut maker = Maker::new(&self.kind, &self.making.options(&self.kind, &self.fields)?)?;
        if let Some(path) = &self.making.names {
            return self.hash_names(path);
        }
        if count > 1 && maker.is_constant() && !matches!(self.kind, Kind::Nil | Kind::Max) {
            let error =
                Error::argument("the same name or data always gives the same ID, so a count would repeat it");
            return Err(error.with_help("leave -n out, or hash a name a line with --names").into());
        }
        stream(count, progress_of(count), CHUNK, |most, out| maker.write(most, b"\n", out).map(|()| most))
    }

    fn hash_names(&self, path: &Path) -> Result {
        let hash = self.making.hasher(&self.kind);
        lines::answer_each(path, NAME_LINE, |line, out| {
            line.check_length().map_err(|error| error.within(format_args!("line {}", line.number)))?;
            out.extend_from_slice(&idwell::uuid::encode(hash(line.bytes)));
            out.push(b'\n');
            Ok(())
        })
    }

    fn lease(&self, count: u64) -> Result {
        self.making.check_none_given(&self.kind)?;
        // What a named pool issues is known only once it is open, which is also what waits for the store.
        if !matches!(self.kind, Kind::Pool(_)) {
            self.check_leasing_flags(&self.kind)?;
        }
        let options = self
            .fields
            .iter()
            .fold(self.leasing.options(), |options, (name, value)| options.field(name, *value));

        // The lock is held while the generator opens, so an early interrupt waits a while for it, and then closes it.
        let shared = Arc::new(Mutex::new(None::<Generator>));
        let mut opened = shared.lock().unwrap_or_else(PoisonError::into_inner);
        let progress = Progress::of_ids(count);
        let (erase, to_close) = (progress.eraser(), Arc::clone(&shared));
        interrupt::on_signal(move || {
            erase();
            close_once_open(&to_close);
        });
        let generator = opened.insert(self.store.with(|store| store.open_any(&self.kind, &options))?).clone();
        drop(opened);
        super::making::note_spread(&generator.kind(), self.leasing.spread);

        let streamed = self.print_leased(&generator, count, progress);
        interrupt::yield_to_interrupt();
        close(&generator);
        streamed
    }

    fn print_leased(&self, generator: &Generator, count: u64, progress: Progress) -> Result {
        self.check_leasing_flags(&generator.kind())?;
        let Some(series) = generator.series_for(self.scope.as_deref())? else {
            // Each tick's IDs go out before the wait for the next.
            return stream(count, progress, 0, |most, out| generator.write_some(most, b"\n", out));
        };
        stream(count, progress, 0, |most, out| {
            let numbers = series.take(self.scope.as_deref(), most as u64)?;
            let written = numbers.len();
            numbers.for_each(|number| out.extend(number.bytes().chain(*b"\n")));
            Ok(written)
        })
    }

    /// A flag that would do nothing is a mistake worth hearing of.
    fn check_leasing_flags(&self, issued: &Kind) -> idwell::Result<()> {
        let (Leasing { spread, slots, block, .. }, is_ticket) = (&self.leasing, *issued == Kind::Ticket);
        let is_snowflake = issued.is_leased() && !is_ticket;
        let flags = [
            (*spread && !is_snowflake, "--spread is for Snowflakes"),
            (slots.is_some() && !is_snowflake, "--slots is for Snowflakes"),
            (block.is_some() && !is_ticket, "--block is for tickets"),
        ];
        let stray = flags.into_iter().find(|&(is_stray, _)| is_stray);
        stray.map_or(Ok(()), |(_, what)| Err(Error::argument(format!("{what}, not for {issued}"))))
    }
}

/// A progress bar that an interrupt erases.
fn progress_of(count: u64) -> Progress {
    let progress = Progress::of_ids(count);
    if count > BATCH {
        interrupt::on_signal(progress.eraser());
    }
    progress
}

fn print_seeded(mut ids: Seeded, count: u64) -> Result {
    stream(count, progress_of(count), CHUNK, |most, out| {
        for id in ids.by_ref().take(most) {
            id.write(out);
            out.push(b'\n');
        }
        Ok(most)
    })
}

/// An opening that takes longer is waiting for a store that is away, and so holds nothing to give back.
fn close_once_open(generator: &Mutex<Option<Generator>>) {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(2) {
        match generator.try_lock() {
            Ok(opened) => return opened.iter().for_each(close),
            Err(_) => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}

/// The IDs printed are good whether or not the rest goes back.
fn close(generator: &Generator) {
    if let Err(error) = generator.close() {
        failure::note(&format!("the unused part of the reservation was not given back: {error}"));
    }
}

/// Prints `count` IDs, whenever more than `hold` bytes are ready. `write` appends some, and says how many.
fn stream(
    count: u64,
    mut progress: Progress,
    hold: usize,
    mut write: impl FnMut(usize, &mut Vec<u8>) -> idwell::Result<usize>,
) -> Result {
    let (mut left, mut out) = (count, Vec::new());
    while left > 0 {
        let written = write(left.min(BATCH) as usize, &mut out);
        if written.is_err() || out.len() > hold {
            output::flush(&mut out)?;
        }
        let written = written? as u64;
        progress.advance(written);
        left -= written;
    }
    output::flush(&mut out)
}
