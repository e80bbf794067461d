//! What a name without `pool:` means to a caller that takes both pools and kinds, as Python's `open` does.
//!
//! The meaning must not depend on which pools exist, or processes opened at different times would differ.

use idwell::{ErrorKind, Kind, Layout, Result};

use crate::{Connection, Generator, OpenOptions};

/// The names that mean a kind in the store `local`. The list is closed: any other may be some user's pool.
const KINDS: [&str; 12] = [
    "snowflake",
    "twitter",
    "discord",
    "twitter-unix",
    "instagram",
    "tiktok",
    "sonyflake",
    "mastodon",
    "tsid",
    "sonyflake2",
    "js53",
    "baidu",
];

fn meaning(name: &str, is_local: bool) -> Result<Kind> {
    if name.contains(':') || is_local && KINDS.iter().any(|kind| kind.eq_ignore_ascii_case(name)) {
        name.parse()
    } else {
        Ok(Kind::Pool(name.into()))
    }
}

impl Connection {
    /// The pool or bare layout that [`open_bare`](Self::open_bare) takes `name` for. No store is like `local`.
    #[doc(hidden)]
    pub fn meaning_in(store: Option<&Self>, name: &str) -> Result<Kind> {
        meaning(name, store.is_none_or(|store| store.local_path().is_some()))
    }

    /// As [`open_with`](Self::open_with), for a pool's name, `pool:NAME`, a layout's text or one of a few presets.
    #[doc(hidden)]
    pub fn open_bare(&self, name: &str, options: &OpenOptions) -> Result<Generator> {
        let is_local = self.local_path().is_some();
        self.open_with(&meaning(name, is_local)?, options).map_err(|error| {
            if is_local && error.kind() == ErrorKind::NotFound && name.parse::<Layout>().is_ok() {
                error.with_help(format!("this name means a pool here; for the preset, open Layout({name:?})"))
            } else {
                error
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(name: &str) -> Kind {
        Kind::Pool(name.into())
    }

    #[test]
    fn a_kind_that_came_after_the_first_release_does_not_take_a_pools_name() {
        let layouts = ["linkedin", "mybatis-plus", "hutool", "shardingsphere", "yitter", "cosid", "pgedge"];
        for name in layouts.into_iter().chain(["tid", "cuid", "ticket", "uuid7", "orders"]) {
            assert_eq!(meaning(name, true).unwrap(), pool(name));
        }
    }

    #[test]
    fn the_first_presets_are_kinds_in_local_alone() {
        for name in KINDS {
            assert!(meaning(name, true).unwrap().integer_layout().is_some(), "{name}");
            assert_eq!(meaning(name, false).unwrap(), pool(name));
            assert_eq!(meaning(&format!("pool:{name}"), true).unwrap(), pool(name));
        }
        assert_eq!(meaning("Discord", true).unwrap(), Layout::DISCORD.into());
    }

    #[test]
    fn any_preset_can_be_opened_by_its_text() {
        assert_eq!(meaning(&Layout::YITTER.to_string(), true).unwrap(), Layout::YITTER.into());
    }
}
