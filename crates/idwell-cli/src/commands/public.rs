//! `idwell secret`, `hide` and `reveal`

use std::path::{Path, PathBuf};

use idwell::public::{SameShape, Secrets, Tokens};
use idwell::{Error, Kind};

use crate::failure::Result;
use crate::store::StoreFlags;
use crate::{args, lines, output};

pub const SECRET_EXAMPLES: &str = "\
Examples:
  (umask 077; set -C; idwell secret > secret.txt)
  idwell secret >> secret.txt      to rotate; once every machine has the new line, move it to the top";

pub const HIDE_EXAMPLES: &str = "\
Examples:
  idwell hide 175928847299117063 --secret-file secret.txt --prefix ord
  idwell gen -n 5 | idwell hide --secret-file secret.txt --prefix usr --same-shape --as v7";

pub const REVEAL_EXAMPLES: &str = "\
Examples:
  idwell reveal ord_4c9tqk1m0xbv7e2zs8hn --secret-file secret.txt --prefix ord
  idwell reveal --secret-file secret.txt --prefix usr --same-shape --as v7 < public.txt";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The IDs; without any, each line of standard input, of up to 4096 bytes
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,
    /// One secret a line: the first hides, and any reveals a token
    #[arg(long, value_name = "FILE", env = "IDWELL_SECRET_FILE", hide_env_values = true)]
    secret_file: PathBuf,
    /// What tokens begin with, such as ord; it also chooses the key
    #[arg(long, value_name = "TEXT")]
    prefix: String,
    /// Take only IDs of this kind, layout or pool:NAME [default: any integer, UUID, ULID or ObjectId]
    #[arg(long = "as", value_name = "KIND", value_parser = args::parsed::<Kind>)]
    kind: Option<Kind>,
    /// A public ID has the ID's own type, and no check: a v4 for a v7, an integer for an integer
    #[arg(long, requires = "kind")]
    same_shape: bool,
    #[command(flatten)]
    store: StoreFlags,
}

enum Form {
    Tokens(Tokens),
    SameShape(SameShape),
}

pub fn secret() -> Result {
    let mut line = Vec::with_capacity(128);
    Secrets::generate().write(&mut line).expect("a Vec takes any bytes");
    output::flush(&mut line)
}

impl Args {
    pub fn hide(self) -> Result {
        let form = self.form()?;
        lines::rewrite_ids(&self.ids, |text, out| match &form {
            Form::Tokens(tokens) => tokens.hide(tokens.parse(text)?).map(|token| out.extend(token.bytes())),
            Form::SameShape(shape) => shape.hide(shape.parse(text)?).map(|id| id.write(out)),
        })
    }

    pub fn reveal(self) -> Result {
        let form = self.form()?;
        lines::rewrite_ids(&self.ids, |text, out| {
            let id = match &form {
                Form::Tokens(tokens) => {
                    tokens.reveal(text.trim_matches(|c: char| c.is_whitespace() || c == '"'))
                }
                Form::SameShape(shape) => shape.reveal(shape.parse_public(text)?),
            };
            id.map(|id| id.write(out))
        })
    }

    fn form(&self) -> idwell::Result<Form> {
        // An empty line is an empty cell, but an empty argument is a variable that was not set.
        if self.ids.iter().any(|id| id.trim().is_empty()) {
            return Err(Error::id("one of the IDs is empty"));
        }
        let reads_input = self.ids.is_empty() || self.ids == ["-"];
        if reads_input && is_standard_input(&self.secret_file) {
            return Err(Error::argument("the secrets and the IDs cannot both come from standard input")
                .with_help("give the IDs as arguments"));
        }
        if self.kind.as_ref().is_some_and(|kind| Secrets::may_be_in(&kind.to_string())) {
            return Err(Error::argument("a text that looks like a secret is not a pool's name"));
        }
        let secrets = Secrets::read(&self.secret_file)?;
        let tokens = || Tokens::new(&secrets, &self.prefix);
        match self.kind.as_ref().map(|kind| self.store.resolve(kind)).transpose()? {
            Some(kind) if self.same_shape => {
                SameShape::new(&secrets, &self.prefix, &kind).map(Form::SameShape)
            }
            Some(kind) => tokens()?.only(&kind).map(Form::Tokens),
            None => tokens().map(Form::Tokens),
        }
    }
}

/// Under any of its names, such as /dev/fd/0.
#[cfg(unix)]
fn is_standard_input(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(path).is_some_and(|file| Some(file) == identity(Path::new("/dev/stdin")))
}

#[cfg(not(unix))]
fn is_standard_input(_: &Path) -> bool {
    false
}
