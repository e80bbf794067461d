//! `idwell convert`

use idwell::convert::{Converter, Form};

use crate::failure::Result;
use crate::store::StoreFlags;
use crate::{args, lines};

const EXAMPLES: &str = "\
Forms:
  uuid, urn, ulid, typeid             a UUID's 128 bits as text
  v1, v6                              the same time and node in the other version
  hex, base64, int                    the bytes, the highest first, or their number
  guid-bytes, mysql-swap, bson-java   hex in the byte order of .NET, UUID_TO_BIN(id, 1) or MongoDB's old Java driver
  java-longs                          msb,lsb
  shortcode                           a 64-bit ID as in Instagram's links
  objectid, xid, tsid, …              any other kind of the same size

Examples:
  idwell convert 01ARYZ6S41TSV4RRFFQ69G5FAV --to uuid
  idwell convert c232ab00-9414-11ec-b3c8-9f6bdeced846 --to v6
  idwell convert --from guid-bytes --to uuid < keys.txt
  idwell convert --to typeid --prefix user < uuids.txt
  idwell convert --to uuid -- -568210367123287600,-6384696206158828554";

/// Write IDs in another form, one line out for each line in
///
/// No byte order is guessed, and no bit is dropped. An ID that cannot be converted gets an empty line and a message
/// with its number; the others are still converted, and the exit status is 1.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The IDs; without any, each line of standard input, of up to 4096 bytes
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,
    /// The form or kind to write
    #[arg(long, value_name = "FORM", value_parser = args::parsed::<Form>)]
    to: Form,
    /// The form or kind to read [default: detected, where the text leaves no doubt]
    #[arg(long, value_name = "FORM", value_parser = args::parsed::<Form>)]
    from: Option<Form>,
    /// typeid: the type's name, such as user [default: a TypeID's own, or none]
    #[arg(long, value_name = "TEXT")]
    prefix: Option<String>,
    #[command(flatten)]
    store: StoreFlags,
}

impl Args {
    pub fn run(self) -> Result {
        let converter = self.converter()?;
        lines::rewrite_ids(&self.ids, |text, out| converter.write(text, out))
    }

    fn converter(&self) -> idwell::Result<Converter> {
        let resolved = |form: &Form| match form {
            Form::Kind(kind) => self.store.resolve(kind).map(Form::Kind),
            _ => Ok(form.clone()),
        };
        let mut converter = Converter::to(resolved(&self.to)?)?.naming_source("--from");
        if let Some(form) = &self.from {
            converter = converter.from(resolved(form)?)?;
        }
        self.prefix.iter().try_fold(converter, |converter, prefix| converter.prefix(prefix))
    }
}
