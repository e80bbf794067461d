//! Addresses and URNs whose host or path tells which scheme an ID is of.

use crate::base::text::quoted;
use crate::base::time::NS_PER_SECOND;
use crate::formats::common::resolved::Resolved;
use crate::tools::convert::{self, Form};
use crate::{Error, Id, Kind, Reading, Result};

/// A number of fewer digits is an ID only where the path says so, as after `/status/`.
const LONG: usize = 12;
const TID_LENGTH: usize = 13;
/// What follows the shortcode in a link to a private account's post.
const PRIVATE_SUFFIX: usize = 28;

#[derive(Debug)]
pub(crate) struct Site {
    pub name: &'static str,
    pub kind: &'static str,
    /// The Unix second before which the site made no such ID.
    since: i64,
    /// Its domains. None for software that anyone can host, which only its paths give away.
    hosts: &'static [&'static str],
    /// Whether `word` is an ID, given the address from the end of its host up to that word.
    holds_id: fn(path: &str, word: &str) -> bool,
}

static X: Site = Site {
    name: "X",
    kind: "twitter",
    since: 1_288_904_400,
    hosts: &["x.com", "twitter.com", "twimg.com", "fxtwitter.com", "vxtwitter.com", "fixupx.com"],
    holds_id: |path, word| {
        let is_announced = ends_with_any(path, &["/status/", "/statuses/", "/tweets/", "/user/", "user_id="]);
        // The first segment is a user's name, which may be all digits.
        is_decimal(word) && is_announced
            || is_long_segment(path, word) && path != "/"
            || is_long(word) && ends_with_any(path, &["?id=", "&id=", "_id=", "in_reply_to="])
    },
};

static DISCORD: Site = Site {
    name: "Discord",
    kind: "discord",
    since: 1_420_070_400,
    hosts: &["discord.com", "discordapp.com", "discordapp.net", "discord.gg"],
    holds_id: |path, word| {
        let is_file_name = path.contains("attachments/") && path.matches('/').count() > 3;
        is_long_segment(path, word) && !is_file_name
            || is_long(word) && ends_with_any(path, &["_id=", "event="])
    },
};

static TIKTOK: Site = Site {
    name: "TikTok",
    kind: "tiktok",
    since: 1_388_534_400,
    hosts: &["tiktok.com", "tiktokv.com"],
    holds_id: |path, word| {
        is_long_segment(path, word) || is_long(word) && path.starts_with("/music/") && path.ends_with('-')
    },
};

/// Its other long numbers, such as a highlight's, are Facebook's IDs, which hold no time.
pub(crate) static INSTAGRAM: Site = Site {
    name: "Instagram",
    kind: "instagram",
    since: 1_314_220_021,
    hosts: &["instagram.com", "instagr.am"],
    holds_id: |path, word| {
        let is_story = matches!(segments(path)[..], ["stories", user, ""] if user != "highlights");
        is_long_segment(path, word) && (is_story || path.ends_with("/media/"))
    },
};

static LINKEDIN: Site = Site {
    hosts: &["linkedin.com"],
    holds_id: |path, word| {
        let is_page = ["/posts/", "/events/", "/newsletters/"].iter().any(|folder| path.starts_with(folder));
        let is_at_end = ends_with_any(path, &["share-", "/events/"])
            || !path.starts_with("/posts/") && path.ends_with('-');
        (LINKEDIN_POST.holds_id)(path, word) || is_long(word) && is_page && is_at_end
    },
    ..LINKEDIN_POST
};

/// The end of a post's address, whose title may have pushed the host out of a scanner's sight.
static LINKEDIN_POST: Site = Site {
    name: "LinkedIn",
    kind: "linkedin",
    since: 1_262_304_000,
    hosts: &[],
    holds_id: |path, word| {
        let before = ["activity-", "ugcPost-"].iter().find_map(|sort| path.strip_suffix(sort));
        is_long(word) && before.is_some_and(|before| before.ends_with(['-', '_', '/']))
    },
};

static BLUESKY: Site = Site {
    name: "Bluesky",
    kind: "tid",
    since: 1_640_995_200,
    hosts: &["bsky.app"],
    holds_id: |path, word| is_tid(word) && path.ends_with('/') && segments(path).len() > 2,
};

static MASTODON: Site = Site {
    name: "Mastodon",
    kind: "mastodon",
    since: 1_451_606_400,
    hosts: &[],
    holds_id: |path, word| {
        is_decimal(word)
            && match segments(path)[..] {
                [user, ""] | ["deck" | "web", user, ""] if user.starts_with('@') => true,
                ["users", _, "statuses", ""] | ["ap", "users", _, "statuses", ""] => true,
                ["web", "statuses", ""] | ["api", "v1", "statuses", ""] => true,
                _ => false,
            }
    },
};

static HOSTED: [&Site; 6] = [&X, &DISCORD, &TIKTOK, &INSTAGRAM, &LINKEDIN, &BLUESKY];

fn is_decimal(word: &str) -> bool {
    word.bytes().all(|c| c.is_ascii_digit())
}

/// A feed's key may be a name of the same length, but a TID begins with a digit until 2184.
fn is_tid(word: &str) -> bool {
    word.len() == TID_LENGTH && word.starts_with(|c: char| c.is_ascii_digit())
}

fn is_long(word: &str) -> bool {
    word.len() >= LONG && is_decimal(word)
}

fn is_long_segment(path: &str, word: &str) -> bool {
    is_long(word) && path.ends_with('/') && !path.contains('?')
}

fn ends_with_any(path: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| path.ends_with(ending))
}

fn segments(path: &str) -> Vec<&str> {
    path.split('/').skip(1).collect()
}

impl Site {
    /// Whether its host vouches for it. A path alone may belong to other software.
    pub fn is_certain(&self) -> bool {
        !self.hosts.is_empty()
    }

    /// Whether `kind` gives the site's IDs their true time, whatever it calls their other fields.
    pub fn agrees_with(&self, kind: &Resolved<'_>) -> bool {
        let clock = |kind: Kind| Form::Kind(kind).clock();
        self.kind.parse().is_ok_and(|own| clock(own) == clock(kind.kind()))
    }

    /// Reads one of the site's IDs, which must not lie at or past `until_ns`.
    pub fn read(&self, text: &str, until_ns: i128) -> Result<Reading> {
        let kind = self.kind.parse::<Kind>()?;
        let kind = kind.resolve()?;
        let reading = kind.reading_or_serial(kind.parse(text)?);
        match reading.time() {
            Some(time) if !(i128::from(self.since) * NS_PER_SECOND..until_ns).contains(&time.unix_ns()) => {
                Err(Error::id(format!(
                    "{} is no ID of {}'s: its time would be {time}",
                    quoted(text),
                    self.name
                ))
                .with_help("check that the address was copied whole"))
            }
            _ => Ok(reading),
        }
    }
}

/// Whether a run of letters and digits has the shape of any site's IDs.
#[inline]
pub(crate) fn may_be_id(word: &[u8]) -> bool {
    word.len() == TID_LENGTH || word.iter().all(u8::is_ascii_digit)
}

/// Whether the byte can stand in an address. A backslash can, since JSON may put one before each slash.
#[inline]
pub(crate) fn is_address_byte(c: &u8) -> bool {
    c.is_ascii_graphic() && !b"\"'<>`".contains(c) || !c.is_ascii()
}

/// Whether `address` has a host's dot, a scheme's colon or the hyphen of LinkedIn's posts, or may have once
/// [unescaped](unescape). A bare path such as `/v1/orders/` has none, and logs are full of those.
#[inline]
pub(crate) fn may_name_a_site(address: &[u8]) -> bool {
    address.iter().any(|c| matches!(c, b'.' | b':' | b'-' | b'%' | 0x80..))
}

/// The address with its `%2F` and `\/` undone. An ellipsis becomes three dots, and other bytes that are not ASCII `~`.
pub(crate) fn unescape(mut address: &[u8]) -> String {
    let mut plain = String::with_capacity(address.len());
    while let [first, rest @ ..] = address {
        if let Some(after) = address.strip_prefix("…".as_bytes()) {
            (plain, address) = (plain + "...", after);
            continue;
        }
        let digit = |at: usize| char::from(*rest.get(at)?).to_digit(16);
        let escaped = (*first == b'%').then(|| Some((digit(0)? << 4 | digit(1)?) as u8)).flatten();
        address = if escaped.is_some() { &rest[2..] } else { rest };
        match escaped.unwrap_or(*first) {
            b'\\' => {}
            byte => plain.push(if byte.is_ascii() { byte.into() } else { '~' }),
        }
    }
    plain
}

/// The scheme, host and rest of the innermost address in `text`, as where an archive's address holds another.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let (scheme, rest) = text.rsplit_once("://").unwrap_or(("", text));
    let (authority, path) = rest.split_at(rest.find('/')?);
    let host = authority.rsplit(['@', '=', '(', '[', ',', '|']).next()?;
    let scheme = scheme.rsplit(|c: char| !c.is_ascii_alphabetic()).next()?;
    Some((scheme, host.split(':').next()?, path))
}

/// The site whose host `address` has.
pub(crate) fn site_of(address: &str) -> Option<&'static Site> {
    let (scheme, host, _) = split(address)?;
    let host = if scheme == "discord" { "discord.com".into() } else { host.to_ascii_lowercase() };
    let is_under =
        |domain: &&str| host.strip_suffix(domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'));
    HOSTED.into_iter().find(|site| site.hosts.iter().any(is_under))
}

/// The site of which `word` is an ID. `before` is the [unescaped](unescape) address up to that word.
pub(crate) fn site_before(before: &str, word: &str) -> Option<&'static Site> {
    if is_long(word) && is_in_linkedins_urn(before) {
        return Some(&LINKEDIN);
    }
    let hosted = site_of(before);
    if hosted.is_none() && (LINKEDIN_POST.holds_id)(before, word) {
        return Some(&LINKEDIN_POST);
    }
    let (scheme, host, path) = split(before)?;
    // Past one of these, the word is more likely the next cell of a table.
    if path.contains([',', '|', ';']) {
        return None;
    }
    if scheme == "at" {
        return (is_tid(word) && matches!(segments(path)[..], [_, ""])).then_some(&BLUESKY);
    }
    let site = hosted.or(host.contains('.').then_some(&MASTODON))?;
    (site.holds_id)(path, word).then_some(site)
}

fn is_in_linkedins_urn(before: &str) -> bool {
    let in_urn = |(start, _): (usize, &str)| {
        let urn = &before[start..];
        let is_open = urn.matches('(').count() > urn.matches(')').count();
        urn.bytes().all(|c| c.is_ascii_alphanumeric() || b"_:(),".contains(&c))
            && (urn.ends_with(':') || is_open && urn.ends_with(['(', ',']))
    };
    before.match_indices("urn:li:").any(in_urn)
}

/// Where the shortcode lies in the `path` of an Instagram post.
pub(crate) fn shortcode_in(path: &str) -> Option<std::ops::Range<usize>> {
    let path = path.split(['?', '#']).next()?;
    let is_post = |segment: &str| matches!(segment, "p" | "reel" | "reels" | "tv");
    let code = match segments(path)[..] {
        ["reels", "audio", ..] | ["share", ..] => return None,
        ["reels", "videos", code, ..] => code,
        [sort, code, ..] if is_post(sort) => code,
        [_, sort, code, ..] if is_post(sort) => code,
        _ => return None,
    };
    let start = code.as_ptr() as usize - path.as_ptr() as usize;
    let length = code.bytes().take_while(|&c| c.is_ascii_alphanumeric() || b"-_".contains(&c)).count();
    let length = if length > PRIVATE_SUFFIX { length - PRIVATE_SUFFIX } else { length };
    (1..=convert::SHORTCODE_LENGTH).contains(&length).then_some(start..start + length)
}

/// The number that a shortcode stands for, in decimal.
pub(crate) fn media_id(code: &str) -> Result<String> {
    Ok(Id::Integer(convert::read_bits(&Form::Shortcode, code)?.0.low as u64).to_string())
}

/// Whether an ellipsis follows an ID, whose first digits would give a wrong time.
pub(crate) fn is_cut(after: &[u8]) -> bool {
    after.starts_with(b"...") || after.starts_with("…".as_bytes())
}

/// The last ID that the site of an [unescaped](unescape) address vouches for, with that site.
pub(crate) fn last_id(address: &str) -> Result<Option<(&'static Site, String)>> {
    if site_of(address).is_some_and(|site| std::ptr::eq(site, &INSTAGRAM))
        && let Some((.., path)) = split(address)
        && let Some(code) = shortcode_in(path)
    {
        return Ok(Some((&INSTAGRAM, media_id(&path[code])?)));
    }
    let words = address.rsplit(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let with_site = |word: &str| {
        let start = word.as_ptr() as usize - address.as_ptr() as usize;
        Some((site_before(&address[..start], word)?, start..start + word.len()))
    };
    match words.into_iter().find_map(with_site) {
        Some((_, id)) if is_cut(&address.as_bytes()[id.end..]) => {
            Err(Error::id(format!("the address is cut short after {}", &address[id]))
                .with_help("copy the link itself, not the text that shows it"))
        }
        found => Ok(found.map(|(site, id)| (site, address[id].into()))),
    }
}

/// Whether a text that stands alone is an address or a URN.
pub(crate) fn is_address(text: &str) -> bool {
    let is_host = |host: &str| {
        host.rsplit_once('.')
            .is_some_and(|(_, top)| top.len() > 1 && top.bytes().all(|c| c.is_ascii_alphabetic()))
    };
    let (is_one_word, text) = (text.as_bytes().iter().all(is_address_byte), &unescape(text.as_bytes()));
    is_one_word
        && (text.contains("://")
            || text.get(..4).is_some_and(|scheme| scheme.eq_ignore_ascii_case("urn:"))
            || split(text).is_some_and(|(_, host, _)| is_host(host)))
}
