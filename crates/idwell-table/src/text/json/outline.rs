//! The paths that the head of a JSON file has, and which array holds the rows of each.

use std::collections::HashSet;

use super::row::text_of;
use super::tokens::{Token, Tokens};
use crate::cells::{is_id, is_same_name, names_an_id};
use crate::text::parser::MAX_COLUMNS;

#[derive(Clone)]
pub struct Path {
    pub keys: Vec<String>,
    /// How many of the keys lead to the innermost array. None do for a path within each value of the file.
    pub array: usize,
    pub may_hold_ids: bool,
}

#[derive(Default)]
pub struct Outline {
    pub paths: Vec<Path>,
    /// Whether the head ends inside the file's first value, an object. More paths may then follow.
    pub is_unfinished: bool,
}

impl Path {
    pub fn name(&self) -> String {
        self.keys.join(".")
    }
}

impl Outline {
    /// The keys that lead to the rows of the path `name`, if it was seen.
    pub fn route_to(&self, name: &str) -> Option<Vec<String>> {
        let named = self.paths.iter().filter(|path| is_same_name(&path.name(), name));
        named.min_by_key(|path| path.keys.len()).map(|path| path.keys[..path.array].to_vec())
    }

    /// It stops at a fault, which the parser will name.
    pub fn of(mut head: &[u8], is_all: bool) -> Self {
        let (mut tokens, mut outline, mut seen) = (Tokens::default(), Self::default(), HashSet::new());
        // The key at hand in each open object, and how many of them precede each open array.
        let (mut keys, mut arrays, mut values) = (Vec::<String>::new(), Vec::new(), 0);
        while !head.is_empty() && seen.len() < MAX_COLUMNS {
            let Ok(Some((token, length))) = tokens.next(head, is_all, false) else { break };
            let text = || text_of(&head[..length]);
            if matches!(token, Token::Value | Token::OpenObject) && !keys.is_empty() && !seen.contains(&keys)
            {
                seen.insert(keys.clone());
                let may_hold_ids =
                    token == Token::Value && (is_id(&text()) || names_an_id(&keys[keys.len() - 1]));
                outline.paths.push(Path {
                    keys: keys.clone(),
                    array: arrays.last().copied().unwrap_or(0),
                    may_hold_ids,
                });
            }
            match token {
                Token::OpenObject => keys.push(String::new()),
                Token::Key => keys.last_mut().into_iter().for_each(|key| *key = text()),
                Token::CloseObject => drop(keys.pop()),
                Token::OpenArray => arrays.push(keys.len()),
                Token::CloseArray => drop(arrays.pop()),
                Token::Filler | Token::Value => {}
            }
            values += usize::from(token == Token::CloseObject && keys.is_empty());
            head = &head[length..];
        }
        outline.is_unfinished = values == 0 && !keys.is_empty();
        outline
    }
}
