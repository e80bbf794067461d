//! libpq's service files: sections of `option=value` lines. They are read only to see whether a service would
//! lead other programs elsewhere.

use std::path::PathBuf;

/// Where common builds of libpq keep the system's file: Debian's, Red Hat's, and one from source.
const SYSTEM_FOLDERS: [&str; 5] =
    ["/etc/postgresql-common", "/etc/sysconfig/pgsql", "/etc/postgresql", "/etc", "/usr/local/pgsql/etc"];

/// The options of the service `name`, from the first file that has it.
pub(super) fn find(
    name: &str,
    environment: &dyn Fn(&str) -> Option<String>,
) -> Option<Vec<(String, String)>> {
    let home = || Some(PathBuf::from(environment("HOME")?).join(".pg_service.conf"));
    let own = environment("PGSERVICEFILE").map(PathBuf::from).or_else(home);
    let folders =
        environment("PGSYSCONFDIR").map_or(SYSTEM_FOLDERS.map(String::from).into(), |one| vec![one]);
    let system = folders.into_iter().map(|folder| PathBuf::from(folder).join("pg_service.conf"));
    let mut files = own.into_iter().chain(system).filter_map(|path| std::fs::read(path).ok());
    files.find_map(|bytes| section(&String::from_utf8_lossy(&bytes), name))
}

fn section(text: &str, name: &str) -> Option<Vec<(String, String)>> {
    let heading = format!("[{name}]");
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.find(|line| line.starts_with(&heading))?;
    let pairs = lines
        .take_while(|line| !line.starts_with('['))
        .map(|line| line.split_once('=').unwrap_or(("", line)));
    Some(pairs.map(|(option, value)| (option.into(), value.into())).collect())
}
