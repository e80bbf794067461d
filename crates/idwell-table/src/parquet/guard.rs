//! The `parquet` crate panics on some damaged files. Here that becomes an error like its others.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use idwell::Error;
use parquet::errors::ParquetError;

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` on the file `name`. After an error, whatever `work` changed must not be used again.
pub fn guarded<T>(name: &str, work: impl FnOnce() -> parquet::errors::Result<T>) -> idwell::Result<T> {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                report(panic);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(was_guarded);
    let cause = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(ParquetError::General(cause) | ParquetError::NYI(cause) | ParquetError::EOF(cause))) => cause,
        Ok(Err(other)) => other.to_string(),
        Err(_) => "it is damaged".into(),
    };
    let cause = cause.replace("Disabled feature at compile time: brotli", "it is compressed with Brotli");
    Err(Error::id(format!("cannot read {name} as Parquet: {cause}"))
        .with_help("write it again, compressed with Snappy, zstd, gzip or LZ4"))
}
