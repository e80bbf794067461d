//! The one error type of the idwell crates.

use std::fmt;
use std::time::Duration;

/// The result of a call into idwell.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A text or number is no ID of the kind asked for.
    InvalidId,
    /// A layout, time, field, option or URL is wrong.
    InvalidArgument,
    /// There is no kind or pool of that name.
    NotFound,
    /// A pool exists with other settings, or would issue the same IDs as another.
    Conflict,
    /// The clock is too far behind what was issued, or too far from the store's; or a pool is paused for
    /// [`Error::retry_after`], after a failover or an advance.
    Clock,
    /// The kind has no IDs left: for good, or until [`Error::retry_after`].
    Exhausted,
    /// Every slot that the generator may lease is held.
    Busy,
    /// The store cannot be reached, or refused the request.
    Store,
    /// The store holds something that idwell did not write, or lost something that it did.
    Damaged,
    /// A newer release of idwell wrote the record.
    NewerFormat,
    /// The generator was closed, or belongs to the process that this one was forked from.
    Closed,
}

impl ErrorKind {
    /// The kind's name in snake case, for logs and metrics.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::InvalidId => "invalid_id",
            Self::InvalidArgument => "invalid_argument",
            Self::NotFound => "not_found",
            Self::Conflict => "conflict",
            Self::Clock => "clock",
            Self::Exhausted => "exhausted",
            Self::Busy => "busy",
            Self::Store => "store",
            Self::Damaged => "damaged",
            Self::NewerFormat => "newer_format",
            Self::Closed => "closed",
        }
    }
}

/// What happened, with the values, and where known what to do and when it will pass.
///
/// `{}` prints the cause, and `{:#}` adds the remedy.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    retry_after: Option<Duration>,
    is_lasting: bool,
}

impl Error {
    /// The class of the fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What a person can do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// How long until the fault passes by itself, where that is known.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    #[doc(hidden)]
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            help: None,
            retry_after: None,
            is_lasting: false,
        }))
    }

    #[doc(hidden)]
    pub fn argument(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    #[doc(hidden)]
    pub fn id(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidId, message)
    }

    #[doc(hidden)]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    #[doc(hidden)]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.0.retry_after = Some(wait);
        self
    }

    /// Marks a fault that only a person can mend, such as a wrong password.
    #[doc(hidden)]
    pub fn lasting(mut self) -> Self {
        self.0.is_lasting = true;
        self
    }

    #[doc(hidden)]
    pub fn is_lasting(&self) -> bool {
        self.0.is_lasting
    }

    #[doc(hidden)]
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    #[doc(hidden)]
    pub fn within(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        match self.help() {
            Some(help) if f.alternate() => write!(f, "; {help}"),
            _ => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
