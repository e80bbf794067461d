//! `idwell man`: manual pages, made from the same text as the help.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::CommandFactory;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use idwell::Error;

use crate::failure::Result;

const EXAMPLES: &str = "\
Examples:
  idwell man ~/.local/share/man/man1";

/// Write a manual page for each command
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder to write to; it is made if need be, and older pages in it are replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Args {
    pub fn run(self) -> Result {
        let mut root = crate::Cli::command().disable_help_subcommand(true);
        root.build();
        let written = fs::create_dir_all(&self.folder).and_then(|()| write_pages(&root, None, &self.folder));
        written.map_err(|cause| {
            Error::id(format!("cannot write the pages to {}: {cause}", self.folder.display()))
                .with_help("name a folder that you may write to, such as ~/.local/share/man/man1")
                .into()
        })
    }
}

fn write_pages(command: &clap::Command, parent: Option<&str>, folder: &Path) -> io::Result<()> {
    let name = command.get_display_name().unwrap_or(command.get_name());
    // clap_mangen would run the examples and tables together as one paragraph.
    let body = command.clone().after_help(None::<&str>).after_long_help(None::<&str>);
    let man = Man::new(body).title(name.to_uppercase());
    // The date stays blank, so that one version always writes the same pages. Unquoted, it would shift the source.
    let man = man.date("\"\"").source(concat!("idwell ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render(&mut page)?;
    closing_sections(command, parent).to_writer(&mut page)?;
    // Hyphens put into the names of kinds and flags would read as part of them.
    let page = String::from_utf8_lossy(&page).replacen(".SH NAME", ".nh\n.ad l\n.SH NAME", 1);
    fs::write(folder.join(man.get_filename()), page)?;
    command.get_subcommands().try_for_each(|child| write_pages(child, Some(name), folder))
}

/// The text after the flags. Each heading starts a section, and indented lines keep their columns.
fn closing_sections(command: &clap::Command, parent: Option<&str>) -> Roff {
    let mut roff = Roff::new();
    let text = command.get_after_long_help().or(command.get_after_help()).map(ToString::to_string);
    for line in text.iter().flat_map(|text| text.lines()) {
        if let Some(row) = line.strip_prefix("  ") {
            roff.control("nf", []).text([roman(row)]).control("fi", []);
        } else if let Some(heading) = line.strip_suffix(':') {
            roff.control("SH", [heading.to_uppercase().as_str()]);
        } else {
            roff.text([roman(line)]);
        }
    }
    if let Some(parent) = parent {
        roff.control("SH", ["SEE ALSO"]).text([bold(parent), roman("(1)")]);
    }
    roff
}
