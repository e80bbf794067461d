//! Which file `local` or `sqlite:PATH` names.

use std::ffi::OsStr;
use std::path::PathBuf;

use idwell::internal::words::printable;
use idwell::{Error, ErrorKind, Result};

const THREE_SLASHES: &str =
    "sqlite:/// begins an absolute path, unlike in SQLAlchemy; write a relative one as sqlite:PATH";

#[derive(Clone)]
pub(super) struct Place {
    /// Absolute, so that a change of folder cannot change the store, and SQLite cannot take it for a URI.
    pub path: PathBuf,
    pub is_local: bool,
    /// False for a name that reads as a URI's, which is used only while its file is there.
    pub may_create: bool,
    has_three_slashes: bool,
}

impl Place {
    pub fn parse(url: &str) -> Result<Self> {
        let is_local = url == "local";
        let path = match url.strip_prefix("sqlite://").or_else(|| url.strip_prefix("sqlite:")) {
            Some(":memory:") => return Err(in_memory()),
            Some(path) if !path.is_empty() => PathBuf::from(path),
            _ if is_local => state_folder()?.join("idwell").join("local.db"),
            _ if url.starts_with("sqlite+") => {
                return Err(Error::argument("an embedded store is local or sqlite:PATH, with no driver")
                    .with_help(THREE_SLASHES));
            }
            _ => return Err(Error::argument("an embedded store is local or sqlite:PATH")),
        };
        let path = std::path::absolute(path)
            .map_err(|cause| Error::argument(format!("the store's path is unusable: {cause}")))?;
        // Release 0.1 took such a name as it stood. To read it as a URI now would leave that file's pools behind.
        for part in path.ancestors().filter(|_| !is_local) {
            if let Some(mistake) = part.file_name().and_then(mistake).filter(|_| !part.exists()) {
                return Err(mistake);
            }
        }
        Ok(Self {
            may_create: path.file_name().and_then(mistake).is_none(),
            path,
            is_local,
            has_three_slashes: url.starts_with("sqlite:///") && !url.starts_with("sqlite:////"),
        })
    }

    pub fn name(&self) -> String {
        if self.is_local { format!("local ({})", self.shown()) } else { format!("sqlite:{}", self.shown()) }
    }

    pub fn missing(&self) -> Error {
        let help = "check the path; idwell pool create makes a new store";
        Error::new(ErrorKind::NotFound, "there is no such file").with_help(if self.has_three_slashes {
            format!("{THREE_SLASHES}. Else {help}")
        } else {
            help.into()
        })
    }

    /// `error`, with the likely cause if the path may have been meant as a relative one.
    pub fn cannot_create(&self, error: Error) -> Error {
        if !self.has_three_slashes || self.path.exists() {
            return error;
        }
        let help = format!("{THREE_SLASHES}. Else {}", error.help().unwrap_or("check the path"));
        error.with_help(help)
    }

    /// What to say when the table has just been made.
    pub fn advice(&self, was_there: bool) -> Option<String> {
        if was_there && !self.is_local {
            Some(format!(
                "made a new store in the empty file {}. If that file ever held pools, advance them now, or IDs will repeat",
                self.shown()
            ))
        } else {
            self.has_three_slashes.then(|| format!("made {}: {THREE_SLASHES}", self.shown()))
        }
    }

    fn shown(&self) -> String {
        printable(&self.path.to_string_lossy())
    }
}

/// Why a file's or folder's name was hardly meant as one. It is not quoted, since an option may be a key.
fn mistake(name: &OsStr) -> Option<Error> {
    let name = name.to_string_lossy();
    if name.starts_with(":memory:") || name.starts_with("file::memory:") {
        Some(in_memory())
    } else if name.starts_with("file:") {
        let error = Error::argument("sqlite: takes a plain path, not a file: URI");
        Some(error.with_help("leave out file: and any options, as in sqlite:ids.db"))
    } else if name.contains('?') {
        let error = Error::argument("sqlite: takes a plain path, with no options");
        Some(error.with_help("leave out the ? and what follows it; idwell pool create makes the file"))
    } else {
        None
    }
}

fn in_memory() -> Error {
    Error::argument("a store in memory would forget what it reserved").with_help("use a file")
}

fn state_folder() -> Result<PathBuf> {
    let named = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let usual = || {
        if cfg!(windows) { named("LOCALAPPDATA") } else { Some(std::env::home_dir()?.join(".local/state")) }
    };
    named("XDG_STATE_HOME").or_else(usual).ok_or_else(|| {
        Error::new(ErrorKind::Store, "the store local has no place: this user has no home folder")
            .with_help("set XDG_STATE_HOME, or use sqlite:PATH")
    })
}
