//! Noticing a URL in the place of another argument. It may hold a password, so no error may echo it.
//!
//! A database's URL is refused before the arguments are parsed. Any other URL may be meant, as a link that ends in an
//! ID is, so it is only refused as a kind, and hidden in clap's errors.

use std::ffi::OsString;

use idwell::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Url {
    /// Its scheme is a database server's, with or without a driver after a `+`.
    Database,
    Other,
}

/// The sort of URL that `text` holds, anywhere in it. If it holds several, a database's counts.
pub fn find(text: &str) -> Option<Url> {
    let mut found = None;
    for (end, _) in text.match_indices("://") {
        let before = &text[..end];
        let scheme = before.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"+_-".contains(c)).next();
        let scheme = scheme.unwrap_or(before).to_ascii_lowercase();
        if scheme.split('+').any(|part| idwell_pool::server_schemes().any(|known| part.ends_with(known))) {
            return Some(Url::Database);
        }
        found = Some(Url::Other);
    }
    found
}

/// Refuses a database's URL in the place of an ID, a file or any other value.
pub fn check(arguments: impl Iterator<Item = OsString>) -> Result<()> {
    let arguments: Vec<_> =
        arguments.map(|argument| argument.to_string_lossy().to_ascii_lowercase()).collect();
    let is_move = ["pool", "move"].iter().all(|word| arguments.iter().any(|argument| argument == word));
    // A name to hash may be any URL, and is never echoed.
    let takes_url = |flag: &str| matches!(flag, "--store" | "--name") || is_move && flag == "--to";
    let mut previous = String::new();
    for argument in arguments {
        let flag = argument
            .split_once('=')
            .filter(|_| argument.starts_with("--"))
            .map_or(&*previous, |(flag, _)| flag);
        if !takes_url(flag) && find(&argument) == Some(Url::Database) {
            return Err(Error::argument("a store's URL stands where something else belongs").with_help(
                if is_move {
                    "pass the new store with --to, and the old one with --store"
                } else {
                    "pass it with --store"
                },
            ));
        }
        previous = argument;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_url_is_known_with_any_driver() {
        let check = |arguments: &[&str]| check(arguments.iter().map(OsString::from));
        for scheme in
            ["postgresql+psycopg_async", "MySQL+PyMySQL", "mysql+x", "mysql2", "postgis", "jdbc:mariadb"]
        {
            let url = format!("{scheme}://me:hunter2@db/ids");
            assert!(check(&["inspect", &url]).is_err(), "{scheme}");
            assert!(check(&["gen", &format!("--wait={url}")]).is_err(), "{scheme}");
            assert!(check(&["gen", "--store", &url]).is_ok(), "{scheme}");
        }
        assert!(check(&["inspect", "https://example.com/mysql+x/1?next=https://example.com"]).is_ok());
    }

    #[test]
    fn any_other_scheme_is_still_a_url() {
        assert_eq!(find("sqlite:///ids.db"), Some(Url::Other));
        assert_eq!(find("https://example.com/?next=Redis://db"), Some(Url::Database));
        assert_eq!(find("pool:orders"), None);
    }
}
