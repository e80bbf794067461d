//! Making any kind that needs no store, chosen at run time.

pub(crate) mod fakes;
mod fixed_time;
mod options;
mod recipe;
mod seeded;

pub use self::options::MakerOptions;
use self::recipe::Recipe;
pub use self::seeded::Seeded;
use crate::formats::common::making::{BATCH, Steps};
use crate::{Id, Kind, Result};

/// Makes IDs of any [`Kind`] that is not [leased](Kind::is_leased), with any options.
///
/// ```
/// use idwell::{Kind, Maker, MakerOptions};
///
/// let options = MakerOptions::new().at("2024-01-01".parse()?);
/// let mut maker = Maker::new(&Kind::Uuid7, &options)?;
/// let (first, second) = (maker.generate()?, maker.generate()?);
/// assert!(first < second);
/// assert!(first.to_string().starts_with("018cc251-f400-7"));
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Debug)]
pub struct Maker {
    recipe: Recipe,
}

impl Maker {
    /// A maker of `kind`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a leased kind, and for an option that the kind
    /// needs and lacks, cannot use or cannot hold.
    pub fn new(kind: &Kind, options: &MakerOptions) -> Result<Self> {
        Recipe::new(kind, options).map(|recipe| Self { recipe })
    }

    /// Whether every ID is the same, as for Nil, Max, a name or given data.
    #[doc(hidden)]
    pub fn is_constant(&self) -> bool {
        matches!(self.recipe, Recipe::Constant(_))
    }

    /// The next ID.
    ///
    /// # Errors
    /// [`Exhausted`](crate::ErrorKind::Exhausted) when another ID for the stated time, or another v2 in this step,
    /// would repeat, or a layout has run out; [`Clock`](crate::ErrorKind::Clock) before a layout's epoch, or when the
    /// clock reads a time that a built-in kind cannot hold;
    /// [`Closed`](crate::ErrorKind::Closed) in a forked child, for a stated node in a v2 or with a stated time.
    pub fn generate(&mut self) -> Result<Id> {
        self.recipe.next()
    }

    /// Appends `count` IDs to `out`, each followed by `separator`. This is the fastest way to many IDs as text.
    ///
    /// # Errors
    /// As [`generate`](Self::generate). The IDs made before the error stay in `out`.
    pub fn write(&mut self, count: usize, separator: &[u8], out: &mut Vec<u8>) -> Result<()> {
        for start in (0..count).step_by(BATCH) {
            let count = BATCH.min(count - start);
            match self.recipe {
                Recipe::Plain(Steps { write_many: Some(write), .. }, None) => write(count, separator, out)?,
                _ => {
                    for _ in 0..count {
                        self.recipe.next()?.write(out);
                        out.extend_from_slice(separator);
                    }
                }
            }
        }
        Ok(())
    }
}
