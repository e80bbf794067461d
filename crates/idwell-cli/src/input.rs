//! Opening a file or standard input, with a progress bar while a file is read.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use idwell::Result;
use idwell_table::{Input, Source, cannot_read};

use crate::progress::Progress;

/// When a command prints its results. A progress bar must not get among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prints {
    WhileReading,
    AfterReading,
}

/// Opens the text of `path`, or of standard input for `-`.
pub fn open(path: &Path, prints: Prints) -> Result<Source> {
    open_any(path, prints)?.into_text()
}

/// Opens `path`, or standard input for `-`, whatever it holds.
pub fn open_any(path: &Path, prints: Prints) -> Result<Input> {
    if path == Path::new("-") {
        return Ok(Input { name: "standard input".into(), bytes: Box::new(io::stdin()), file: None });
    }
    let name = path.to_string_lossy().into_owned();
    let file = File::open(path).map_err(|cause| cannot_read(&name, &cause))?;
    Ok(match file.metadata().ok().filter(|metadata| metadata.is_file()) {
        Some(metadata) => {
            let progress = Progress::of_bytes(metadata.len(), prints == Prints::WhileReading);
            Input { name, file: file.try_clone().ok(), bytes: Box::new(Watched(file, progress)) }
        }
        None => Input { name, bytes: Box::new(file), file: None },
    })
}

/// A file whose reads move a progress bar.
struct Watched(File, Progress);

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        if length == 0 {
            self.1.eraser()()
        } else {
            self.1.advance(length as u64)
        }
        Ok(length)
    }
}
