//! Writing an ID in another form, with every bit kept.

mod detect;
mod form;
mod read;
mod value;
mod write;

use self::detect::{Found, detect};
pub use self::form::Form;
pub(crate) use self::read::{SHORTCODE_LENGTH, hex_digits, is_base64_uuid, read_bits};
use crate::base::codec::ascii;
use crate::base::text::quoted;
use crate::base::time::scale::Scale;
use crate::tools::inspect::unwrap::unwrap;
use crate::{Error, ErrorKind, Kind, Result, TypeId, Uuid};

/// Rewrites IDs in one [`Form`]. It refuses to guess a byte order, or to drop a bit.
///
/// ```
/// use idwell::convert::{Converter, Form};
/// use idwell::Kind;
///
/// let to_uuid = Converter::to(Kind::Uuid)?;
/// assert_eq!(to_uuid.convert("01ARYZ6S41TSV4RRFFQ69G5FAV")?, "01563df3-6481-d676-4c61-efb99302bd5b");
///
/// let stored = "33221100554477668899aabbccddeeff";
/// assert!(to_uuid.convert(stored).is_err());
/// assert_eq!(to_uuid.from(Form::GuidBytes)?.convert(stored)?, "00112233-4455-6677-8899-aabbccddeeff");
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Converter {
    target: Form,
    /// The target's [size](Form::size) and [clock](Form::clock), which every ID is checked against.
    room: Option<usize>,
    clock: Option<(Scale, u32)>,
    source: Option<Form>,
    prefixed: Option<TypeId>,
    /// What the caller's users know [`from`](Self::from) as.
    setting: &'static str,
}

impl Converter {
    /// Converts to `form`, from whatever form each text shows itself to be in.
    ///
    /// # Errors
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a NanoID, which has no other form, and for a pool.
    pub fn to(form: impl Into<Form>) -> Result<Self> {
        let target = form.into();
        target.check_usable().map(|()| Self {
            room: target.size(),
            clock: target.clock(),
            target,
            source: None,
            prefixed: None,
            setting: "from",
        })
    }

    /// Reads every text as `form`.
    ///
    /// # Errors
    /// As [`to`](Self::to), and if no ID in `form` could be converted without loss.
    pub fn from(self, form: impl Into<Form>) -> Result<Self> {
        let source = form.into();
        source.check_usable()?;
        self.check_fit(&source, source.size())
            .map_err(|error| error.with_kind(ErrorKind::InvalidArgument))?;
        Ok(Self { source: Some(source), ..self })
    }

    /// The prefix of each TypeID written. Without it, a TypeID keeps its own and other IDs get none.
    ///
    /// # Errors
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a bad prefix, or if the target is not a TypeID.
    pub fn prefix(self, prefix: &str) -> Result<Self> {
        if self.target != Form::Kind(Kind::TypeId) {
            return Err(Error::argument(format!("{} cannot take a prefix", self.target))
                .with_help("that is for typeid"));
        }
        Ok(Self { prefixed: Some(TypeId::new(prefix, Uuid::nil())?), ..self })
    }

    /// The name by which remedies call [`from`](Self::from), such as a flag.
    #[doc(hidden)]
    pub fn naming_source(self, setting: &'static str) -> Self {
        Self { setting, ..self }
    }

    /// `text` in the target form. It may be wrapped in any way that [`inspect`](crate::inspect()) accepts.
    ///
    /// # Errors
    /// [`InvalidId`](ErrorKind::InvalidId) if the text is malformed, could mean two values, or does not fit.
    pub fn convert(&self, text: &str) -> Result<String> {
        let mut out = Vec::new();
        self.write(text, &mut out).map(|()| ascii(&out).into())
    }

    /// As [`convert`](Self::convert), but appends the ASCII text to `out`, which an error leaves as it was.
    ///
    /// # Errors
    /// As [`convert`](Self::convert).
    pub fn write(&self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        let (text, label) = unwrap(text);
        let detected;
        let source = match &self.source {
            Some(source) => source,
            None => {
                detected = self.settle(text, detect(text, label, &self.target))?;
                &detected
            }
        };
        let mut value = read::read(source, text)?;
        self.check_fit(source, value.size).map_err(|error| error.within(quoted(text)))?;
        value.typed = self.prefixed.or(value.typed);
        write::write(&self.target, &value, out)
    }

    fn settle(&self, text: &str, found: Result<Found>) -> Result<Form> {
        let setting = self.setting;
        match found {
            Ok(Found::One(form)) => Ok(form),
            Ok(Found::Unsettled(why, choices)) => {
                let choices: Vec<_> =
                    choices.iter().map(|(form, when)| format!("{setting} {form} ({when})")).collect();
                Err(Error::id(format!("{} is ambiguous: {why}", quoted(text)))
                    .with_help(format!("say which it is: {}", choices.join(", "))))
            }
            Err(error) => {
                let known = error.help().map(|help| format!("{help}; ")).unwrap_or_default();
                Err(error.with_help(format!("{known}a form that is not detected needs {setting} FORM")))
            }
        }
    }

    /// Checks that a value of `size` bytes, read from `source`, means the same in the target form.
    fn check_fit(&self, source: &Form, size: Option<usize>) -> Result<()> {
        let target = &self.target;
        let fault = match (size, self.room, self.clock.and_then(|_| source.clock()), self.clock) {
            (Some(has), Some(room), ..) if has != room => {
                format!("this {source} has {} bits, and {target} has {}", has * 8, room * 8)
            }
            (Some(has @ 17..), ..) if *target == Form::Int => {
                format!("this {source} has {} bits, and int at most 128", has * 8)
            }
            (None, Some(room @ 17..), ..) if *source == Form::Int => {
                format!("int has at most 128 bits, and {target} {}", room * 8)
            }
            (.., Some(old), Some(new)) if old != new => {
                format!("the same bits mean another time in {target} than in {source}")
            }
            _ => return Ok(()),
        };
        Err(Error::id(fault).with_help("the forms hex and base64 keep an ID of any size whole"))
    }
}
