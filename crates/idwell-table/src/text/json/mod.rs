//! JSON of any size: JSON Lines, an array, mongoexport, or a document with the rows in an array inside it.
//!
//! A row is parsed whole. All around the rows is walked token by token, so it may be as large as it likes.

mod outline;
mod row;
mod tokens;

use idwell::internal::words::quoted;
use idwell::{Error, Result};

use self::outline::{Outline, Path};
use self::row::{Columns, judge, text_of};
use self::tokens::{Token, Tokens, assignment, cut_short, is_remark};
use super::lines::line;
use super::parser::{Part, Piece, Step};
use crate::cells::{Cells, after_lead, is_same_name};
use crate::columns::list;
use crate::table::Head;

#[derive(Clone)]
pub struct Json {
    pub columns: Columns,
    tokens: Tokens,
    /// The keys that lead to the rows. Arrays on the way are passed through.
    route: Vec<String>,
    /// If the head did not show the wanted path, its last key. The route is then settled at the first array on it.
    unseen_leaf: Option<String>,
    /// For each open object, whether the key at hand is the route's.
    is_on_route: Vec<bool>,
    /// Whether the route's end has been reached.
    has_arrived: bool,
    /// The nested paths that may hold IDs, for advice.
    suggestions: Vec<Path>,
}

impl Json {
    /// Looks at two characters, since a UUID in braces and a title in brackets also begin with `{` or `[`.
    pub fn begins(mut head: &[u8]) -> bool {
        while is_remark(head) {
            head = line(head, 0, true).map_or(&[], |piece| head[piece.length..].trim_ascii_start());
        }
        let mut marks = head[assignment(head)..].iter().filter(|c| !c.is_ascii_whitespace());
        matches!(
            (marks.next(), marks.next()),
            (Some(b'{'), Some(b'"' | b'}'))
                | (Some(b'['), Some(b'{' | b'[' | b']' | b'"' | b'-' | b'0'..=b'9') | None)
        )
    }

    /// The first of the `wanted` paths tells where the rows are.
    pub fn new(head: &[u8], is_all: bool, wanted: &[&str]) -> Self {
        let outline = Outline::of(head, is_all);
        let name = wanted.first().copied().unwrap_or_default();
        let (route, unseen_leaf) = match (outline.route_to(name), name.rsplit_once('.')) {
            (None, Some((lead, leaf))) if outline.is_unfinished => {
                (lead.split('.').map(String::from).collect(), Some(leaf.into()))
            }
            (route, _) => (route.unwrap_or_default(), None),
        };
        let mut paths = outline.paths;
        paths.retain(|path| {
            path.may_hold_ids
                && (path.array > 0 || path.keys.iter().filter(|key| !key.starts_with('$')).count() > 1)
        });
        Self {
            columns: Columns::default(),
            tokens: Tokens::default(),
            has_arrived: route.is_empty(),
            route,
            unseen_leaf,
            is_on_route: Vec::new(),
            suggestions: paths,
        }
    }

    pub fn is_at_rows(&self) -> bool {
        self.is_on_route.len() == self.route.len() && !self.is_on_route.contains(&false)
    }

    /// The route, and the route but for its last key, which names the column of an array of bare values.
    fn leads(&self) -> Vec<String> {
        (1..=self.route.len()).rev().take(2).map(|length| self.route[..length].join(".")).collect()
    }

    /// From now on, a row's unknown keys and the `wanted` paths into it become columns.
    pub fn begin_learning(&mut self, wanted: &[&str]) {
        let leads = self.leads();
        let in_row = |&path| leads.iter().find_map(|lead| after_lead(path, lead)).unwrap_or(path);
        self.columns =
            Columns::learning(wanted.iter().map(in_row), self.route.last().map_or("id", String::as_str));
    }

    /// Takes the columns that a copy has learned.
    pub fn adopt(&mut self, learned: Box<Self>) {
        self.columns = learned.columns.settled();
    }

    pub fn describe(&self, head: &mut Head) {
        head.names.clone_from(&self.columns.names);
        head.leads = self.leads();
        let names = |paths: Vec<&Path>| paths.iter().map(|path| path.name()).collect::<Vec<_>>();
        let all = names(self.suggestions.iter().collect());
        head.elsewhere = (!all.is_empty())
            .then(|| format!("a path reaches inside: {}", list(all.iter().map(|name| &**name))));
        let in_arrays = names(self.suggestions.iter().filter(|path| path.array > 0).collect());
        if let ([_], [], [first, ..]) = (&head.sample[..], &self.route[..], &in_arrays[..]) {
            head.notes.push(format!(
                "the file is one object, and so one row; for the rows inside it, name a path such as {}",
                quoted(first)
            ));
        }
    }

    pub fn finish(&self) -> Result<()> {
        if self.tokens.depth() > 0 {
            return Err(cut_short());
        }
        if !self.has_arrived {
            let paths: Vec<_> = self.suggestions.iter().map(Path::name).collect();
            return Err(Error::argument(format!(
                "the JSON has nothing at {}",
                quoted(&self.route.join("."))
            ))
            .with_help(format!("its first paths are {}", list(paths.iter().map(String::as_str)))));
        }
        Ok(())
    }

    pub fn step(&mut self, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        let (is_at_rows, was_in_array) = (self.is_at_rows(), self.tokens.is_in_array());
        let is_at_first_array =
            self.unseen_leaf.is_some() && self.is_on_route.last() == Some(&true) && bytes[0] == b'[';
        if is_at_first_array && bytes.len() < super::HEAD && !is_all {
            return Ok(None);
        }
        let Some((token, length)) = self.tokens.next(bytes, is_all, is_at_rows)? else { return Ok(None) };
        let (text, mut part) = (&bytes[..length], Part::Other);
        match token {
            Token::OpenArray if is_at_rows && was_in_array => {
                return Err(Error::id("the row is a JSON array, which names no columns")
                    .with_help("write each row as an object"));
            }
            Token::OpenArray if is_at_first_array => {
                let mut rest = self.route.split_off(self.is_on_route.len());
                rest.extend(self.unseen_leaf.take());
                self.route.extend(Outline::of(bytes, is_all).route_to(&rest.join(".")).unwrap_or_default());
            }
            Token::OpenObject => self.is_on_route.push(false),
            Token::CloseObject => drop(self.is_on_route.pop()),
            Token::Key => {
                judge(text)?;
                let depth = self.is_on_route.len() - 1;
                self.is_on_route[depth] = (depth == 0 || self.is_on_route[depth - 1])
                    && self.route.get(depth).is_some_and(|key| is_same_name(key, &text_of(text)));
            }
            // A null in place of the array of rows is no row.
            Token::Value if is_at_rows && (was_in_array || self.route.is_empty() || text != b"null") => {
                part = self.columns.read(text, cells)?;
            }
            Token::Value => judge(text)?,
            _ => {}
        }
        if self.is_at_rows() {
            (self.has_arrived, self.unseen_leaf) = (true, None);
        }
        Ok(Some(Piece { part, body: length, length }))
    }
}
