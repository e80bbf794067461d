//! A server's folder, and running its programs.

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Certificates;

/// PostgreSQL and PgBouncer refuse to run as root, so root's servers run as `nobody`.
fn stand_in() -> Option<u32> {
    rustix::process::geteuid().is_root().then_some(65534)
}

/// A temporary folder that belongs to the user that servers run as.
#[derive(Debug)]
pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("idwell-").tempdir().unwrap();
        chown(folder.path(), stand_in(), stand_in()).unwrap();
        Self(folder)
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> String {
        self.root().join(name).into_os_string().into_string().unwrap()
    }

    /// Writes a file that only the server may read, and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::write(&path, content).unwrap();
        std::fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        chown(&path, stand_in(), stand_in()).unwrap();
        path
    }

    /// Copies in the authority's certificate, the server's and its key, and returns their paths.
    pub fn install(&self, tls: &Certificates) -> [String; 3] {
        [("ca.pem", &tls.ca), ("server.pem", &tls.server.certificate), ("server.key", &tls.server.key)]
            .map(|(name, source)| self.write(name, std::fs::read(source).unwrap()))
    }

    /// A command that runs as the folder's owner, out of reach of the user's own settings.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = client(program);
        command.current_dir(self.root());
        if let Some(id) = stand_in() {
            command.uid(id).gid(id);
        }
        command
    }
}

/// A command that no variable of the user's can point at another server.
pub(crate) fn client(program: impl AsRef<Path>) -> Command {
    let program = program.as_ref();
    let path =
        find(program).unwrap_or_else(|| panic!("this test needs {program:?}, which scripts/test installs"));
    let mut command = Command::new(path);
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).stdin(Stdio::null());
    command
}

pub(crate) fn is_installed(program: &str) -> bool {
    find(program.as_ref()).is_some()
}

/// Debian keeps servers off a plain user's PATH. Its `psql` on the PATH is a slow wrapper, so that comes later.
fn find(program: &Path) -> Option<PathBuf> {
    let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let mut folders: Vec<_> = versions.map(|version| version.path().join("bin")).collect();
    folders.sort_by(|a, b| b.cmp(a));
    folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    folders.extend(["/usr/sbin", "/usr/local/sbin"].map(PathBuf::from));
    folders.into_iter().map(|folder| folder.join(program)).find(|path| path.is_file())
}

/// What the command printed, trimmed, or else its complaint.
pub(crate) fn output(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(format!("{command:?} failed: {}\n{}", text(&output.stdout), text(&output.stderr)))
    }
}

#[track_caller]
pub(crate) fn run(command: &mut Command) -> String {
    output(command).unwrap_or_else(|complaint| panic!("{complaint}"))
}
