//! libpq's password file: lines of `host:port:database:user:password`, where `*` matches anything.

use std::io::ErrorKind;

use idwell::Result;

use super::settings::{PORT, PostgresSettings};
use crate::store::net::failed;
use crate::store::net::url::HostPort;

/// The file is read for each new connection, so that a password can be changed under a running node.
pub(super) fn find(settings: &PostgresSettings, host: &HostPort) -> Result<Option<String>> {
    let Some(path) = &settings.passfile else { return Ok(None) };
    let text = match std::fs::read(path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        // The server may want no password, and a service's home folder is often not its own.
        Err(cause)
            if matches!(
                cause.kind(),
                ErrorKind::NotFound | ErrorKind::PermissionDenied | ErrorKind::NotADirectory
            ) =>
        {
            return Ok(None);
        }
        Err(cause) => {
            return Err(failed(format!("the password file {} cannot be read: {cause}", path.display())));
        }
    };
    let port = host.port.unwrap_or(PORT).to_string();
    let database = settings.config.get_dbname().unwrap_or(&settings.user);
    let by = |name| search(&text, [name, &port, database, &settings.user]);
    Ok(by(&host.name).or_else(|| host.name.starts_with('/').then(|| by("localhost")).flatten()))
}

fn search(text: &str, wanted: [&str; 4]) -> Option<String> {
    let matches =
        |fields: &Vec<String>| fields.iter().zip(wanted).all(|(field, value)| field == "*" || field == value);
    text.lines()
        .filter(|line| !line.starts_with('#'))
        .map(split)
        .filter(matches)
        .find_map(|fields| fields.into_iter().nth(4))
}

fn split(line: &str) -> Vec<String> {
    let (mut fields, mut field) = (Vec::new(), String::new());
    let mut rest = line.chars();
    while let Some(next) = rest.next() {
        match next {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(rest.next().unwrap_or('\\')),
            _ => field.push(next),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_matching_line_gives_the_password() {
        let text = "#*:*:*:*:no\n*\ndb:5433:*:me:no\n\\:\\:1:*:ids:me:a\\:b\\\\\n*:*:*:me:last\n";
        assert_eq!(search(text, ["::1", "5432", "ids", "me"]).as_deref(), Some("a:b\\"));
        assert_eq!(search(text, ["db", "5432", "ids", "me"]).as_deref(), Some("last"));
        assert_eq!(search(text, ["db", "5432", "ids", "you"]), None);
    }
}
