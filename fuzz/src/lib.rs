//! What the targets ask of every parser.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use idwell::{Error, Result};

/// A message cannot drive a terminal, and stays short however long the input was.
pub fn check_message(message: &str) {
    assert!(!message.is_empty() && message.len() < 20_000, "{} bytes", message.len());
    assert!(!message.contains(char::is_control), "{message:?}");
}

/// The value, or else nothing once the error has been checked.
pub fn accepted<T>(outcome: Result<T>) -> Option<T> {
    if let Err(error) = &outcome {
        check_message(&error.to_string());
        error.help().map(check_message);
    }
    outcome.ok()
}

/// Parses `text`, and checks that what it gives prints as something that parses to the same.
pub fn round_trip<T: FromStr<Err = Error> + Display + Debug + PartialEq>(text: &str) -> Option<T> {
    let value = accepted(text.parse::<T>())?;
    assert_eq!(value.to_string().parse::<T>().unwrap(), value);
    Some(value)
}
