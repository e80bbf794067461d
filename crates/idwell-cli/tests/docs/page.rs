//! The commands, links and anchors of a Markdown page.

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    /// The path from the repository's root.
    pub name: String,
    pub steps: Vec<Step>,
    pub links: Vec<String>,
    pub anchors: Vec<String>,
}

pub struct Step {
    /// Without its prompt and comment, and on one line.
    pub line: String,
    /// The output that the page shows, if any.
    pub shown: String,
    /// It stands in a sentence, not in a block.
    pub inline: bool,
}

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn all() -> Vec<Page> {
    let mut names = ["README.md", "ARCHITECTURE.md", "examples/README.md"].map(String::from).to_vec();
    let mut folders = vec!["docs".to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in root().join(&folder).read_dir().unwrap().map(Result::unwrap) {
            let name = format!("{folder}/{}", entry.file_name().display());
            if entry.path().is_dir() {
                folders.push(name);
            } else if name.ends_with(".md") {
                names.push(name);
            }
        }
    }
    names.sort();
    names.iter().map(|name| Page::read(name)).collect()
}

pub fn calls_idwell(line: &str) -> bool {
    line.split(['|', '&', ';', '(']).any(|part| {
        let mut words = part.split_whitespace().skip_while(|word| word.contains('=') || *word == "$");
        matches!(words.next(), Some("idwell" | "scripts/idwell")) && words.next().is_some()
    })
}

impl Page {
    pub fn read(name: &str) -> Self {
        let source = std::fs::read_to_string(root().join(name)).unwrap();
        let mut page = Self { name: name.to_owned(), ..Self::default() };
        let (mut text, mut language) = (String::new(), String::new());
        for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = if let CodeBlockKind::Fenced(name) = kind {
                        name.into_string()
                    } else {
                        String::new()
                    };
                }
                Event::Text(part) => text.push_str(&part),
                Event::Code(code) => {
                    text.push_str(&code);
                    if calls_idwell(&code) {
                        page.add_step(&code, true);
                    }
                }
                Event::End(TagEnd::Heading(_)) => page.add_anchor(&text),
                Event::End(TagEnd::CodeBlock) => page.add_block(&language, &text),
                _ => {}
            }
        }
        page
    }

    fn add_block(&mut self, language: &str, text: &str) {
        // SQL whose first line names a file is that file, for the page's later commands.
        let name = text.lines().next().and_then(|line| line.strip_prefix("-- "));
        if let Some(name) = name.filter(|name| language == "sql" && name.ends_with(".sql")) {
            self.steps.push(Step { line: format!("cat {name}"), shown: text.to_owned(), inline: false });
        }
        for line in text.replace("\\\n", " ").lines() {
            match (language, line.strip_prefix("$ ")) {
                ("sh", _) => self.add_step(line, false),
                ("console", Some(line)) => self.add_step(line, false),
                ("console", None) => self.steps.last_mut().unwrap().shown += &format!("{line}\n"),
                ("mermaid", _) => {}
                _ => {
                    assert!(!calls_idwell(line), "{}: mark the block of {line:?} as sh or console", self.name)
                }
            }
        }
    }

    fn add_step(&mut self, line: &str, inline: bool) {
        let line = line.split(" # ").next().unwrap().trim();
        if !line.is_empty() && !line.starts_with('#') {
            self.steps.push(Step { line: line.to_owned(), shown: String::new(), inline });
        }
    }

    /// As GitHub names a heading.
    fn add_anchor(&mut self, heading: &str) {
        let mut first = heading.to_lowercase().replace(' ', "-");
        first.retain(|c| c.is_alphanumeric() || "-_".contains(c));
        let mut names = std::iter::once(first.clone()).chain((1..).map(|n| format!("{first}-{n}")));
        self.anchors.push(names.find(|name| !self.anchors.contains(name)).unwrap());
    }
}
