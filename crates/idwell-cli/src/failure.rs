//! How a command ends when it does not succeed: the message and the exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use idwell::internal::words::printable;
use idwell::public::Secrets;
use idwell::{Error, ErrorKind};

use crate::stray_url;

// Standard error has styles of its own, since it may be a terminal while standard output is not.
const STRONG: Style = Style::new().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    BadData = 1,
    BadCall = 2,
    Unavailable = 3,
}

#[derive(Debug)]
pub struct Failure {
    status: Status,
    /// None if the command has already printed its errors, or has none to print.
    error: Option<Error>,
}

impl Failure {
    pub fn quiet(status: Status) -> Self {
        Self { status, error: None }
    }

    /// A closed pipe, as `head` leaves, ends the command quietly with status 0.
    pub fn writing(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::quiet(Status::Done),
            _ => Error::id(format!("cannot write the output: {cause}")).into(),
        }
    }

    pub fn report(self) -> ExitCode {
        self.error.iter().for_each(complain);
        ExitCode::from(self.status as u8)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidId => Status::BadData,
            ErrorKind::InvalidArgument | ErrorKind::NotFound | ErrorKind::Conflict => Status::BadCall,
            _ => Status::Unavailable,
        };
        Self { status, error: Some(error) }
    }
}

/// Prints an error, and goes on.
pub fn complain(error: &Error) {
    let help = error.help().map(|help| format!("  {STRONG}help:{STRONG:#} {}\n", printable(help)));
    say(&format!("{ERROR}error:{ERROR:#} {}\n{}", printable(&error.to_string()), help.unwrap_or_default()));
}

pub fn note(text: &str) {
    say(&format!("{STRONG}note:{STRONG:#} {}\n", printable(text)));
}

/// A failed write is ignored, since there is nowhere left to report it.
fn say(text: &str) {
    anstream::stderr().write_all(text.as_bytes()).ok();
}

/// Prints help, or what clap has against the arguments.
pub fn report_usage(error: &clap::Error) -> ExitCode {
    let arguments: Vec<_> =
        std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
    // clap echoes arguments as they are, but a misplaced URL may hold a password, and any text an escape sequence.
    let is_unsafe =
        |argument: &&String| stray_url::find(argument).is_some() || argument.contains(char::is_control);
    let handles_secrets =
        arguments.get(1).is_some_and(|name| matches!(&**name, "secret" | "hide" | "reveal"));
    if handles_secrets && error.use_stderr() && Secrets::may_be_in(&error.to_string()) {
        let error = Error::argument("a text that looks like a secret stands where something else belongs");
        complain(&error.with_help("keep it in a file, and name that with --secret-file"));
    } else if !error.use_stderr() || !arguments.iter().any(|argument| is_unsafe(&argument)) {
        error.print().ok();
    } else {
        let mut text = error.render().to_string();
        for argument in arguments.iter().filter(is_unsafe) {
            let value = argument
                .split_once('=')
                .filter(|_| argument.starts_with("--"))
                .map_or(&**argument, |(_, value)| value);
            text = text.replace(
                value,
                &if stray_url::find(value).is_some() { "<URL>".into() } else { printable(value) },
            );
        }
        say(&text.lines().map(|line| printable(line) + "\n").collect::<String>());
    }
    ExitCode::from(if error.use_stderr() { Status::BadCall } else { Status::Done } as u8)
}
