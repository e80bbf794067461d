//! Public IDs, through the library's own names.

use std::collections::HashSet;

use idwell::public::{SameShape, Secrets, Tokens};
use idwell::{ErrorKind, Id, Id64, Kind, ObjectId, Ulid, Uuid};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const OLD: &str = "8d1f5c0be7a2493670c4fa19d35e8b62a90e47f1c63b28d5047f9ae2b1586cd3";
const NEW: &str = "3b9e06d47fa1c258e0935d7b14c6f82a6d40b7e9152c8fa3d97e01645bc2a8f0";
const DIGITS: &str = "0123456789abcdefghjkmnpqrstvwxyz";

fn tokens(secrets: &str, prefix: &str) -> Tokens {
    Tokens::new(&secrets.parse().unwrap(), prefix).unwrap()
}

fn shape(secrets: &str, prefix: &str, name: &str) -> idwell::Result<SameShape> {
    SameShape::new(&secrets.parse().unwrap(), prefix, &kind(name))
}

fn kind(name: &str) -> Kind {
    name.parse().unwrap()
}

fn layout_of(bits: u32) -> String {
    format!("time:{},sequence:4,epoch=2025-01-01", bits - 4)
}

/// An ID of each type that has a token, from the lowest of `bits`.
fn each_type(bits: u128) -> [Id; 4] {
    let bytes = bits.to_be_bytes();
    [
        (bits as u64).into(),
        ObjectId::from_bytes(bytes[4..].try_into().unwrap()).into(),
        Uuid::from_bytes(bytes).into(),
        Ulid::from_bytes(bytes).into(),
    ]
}

fn uuid_of(bits: u128, version: u128) -> Id {
    Uuid::from_u128(bits & !(15 << 76 | 3 << 62) | version << 76 | 2 << 62).into()
}

/// All that the error can show.
#[track_caller]
fn refusal<T: std::fmt::Debug>(result: idwell::Result<T>, kind: ErrorKind) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    format!("{error} {error:?}")
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in: {text}");
}

fn bits() -> impl Strategy<Value = u128> {
    prop_oneof![8 => any::<u128>(), 1 => 0..100u128, 1 => Just(u128::MAX)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_token_gives_back_its_id_and_type(bits in bits(), prefix in "[a-zA-Z]([a-zA-Z0-9_]{0,30}[a-z0-9])?") {
        let (one, other) = (tokens(OLD, &prefix), tokens(&OLD.to_uppercase(), &prefix));
        for (id, length) in each_type(bits).into_iter().zip([20, 27, 33, 33]) {
            let token = one.hide(id).unwrap();
            let digits = token.strip_prefix(&format!("{prefix}_")).unwrap();
            prop_assert!(digits.len() == length && digits.chars().all(|c| DIGITS.contains(c)));
            prop_assert_eq!(other.reveal(&token).unwrap(), id);
            prop_assert_eq!(other.hide(id).unwrap(), token);
        }
    }

    #[test]
    fn a_guess_or_any_other_text_is_refused(text in "ord_([0-9a-hjkmnp-tv-z]{20}|[0-9a-h]{27}|[p-t]{33}|.{0,34})|.*") {
        refusal(tokens(OLD, "ord").reveal(&text), ErrorKind::InvalidId);
    }

    #[test]
    fn a_uuid_keeps_its_shape_as_a_v4(bits in bits()) {
        for version in [1, 6, 7, 8] {
            let (shape, id) = (shape(OLD, "usr", &format!("uuid{version}")).unwrap(), uuid_of(bits, version));
            let public = shape.hide(id).unwrap();
            prop_assert_eq!(public, uuid_of(Uuid::try_from(public).unwrap().as_u128(), 4));
            prop_assert_eq!(shape.reveal(public).unwrap(), id);
        }
    }

    #[test]
    fn an_objectid_and_a_ulid_keep_their_types(bits in bits()) {
        let [_, objectid, _, ulid] = each_type(bits);
        for (name, id) in [("objectid", objectid), ("ulid", ulid)] {
            let shape = shape(OLD, "usr", name).unwrap();
            let public = shape.hide(id).unwrap();
            prop_assert!(public != id && std::mem::discriminant(&public) == std::mem::discriminant(&id));
            prop_assert_eq!(shape.reveal(public).unwrap(), id);
        }
    }
}

#[test]
fn the_manuals_vectors_hold() {
    let page = include_str!("../../../docs/public.md");
    assert_has(page, OLD);
    let rows = page.lines().filter(|line| line.starts_with("| token |") || line.starts_with("| shape |"));
    let mut count = 0;
    for row in rows {
        let cells: Vec<_> = row.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
        let ["", form, prefix, name, id, public, ""] = cells[..] else { panic!("{row}") };
        let hidden = if form == "token" {
            let tokens = tokens(OLD, prefix).only(&kind(name)).unwrap();
            tokens.hide(tokens.parse(id).unwrap()).unwrap()
        } else {
            let shape = shape(OLD, prefix, name).unwrap();
            shape.hide(shape.parse(id).unwrap()).unwrap().to_string()
        };
        assert_eq!(hidden, public);
        count += 1;
    }
    assert!(count >= 10);
}

#[test]
fn no_typo_or_other_spelling_of_a_token_is_accepted() {
    let tokens = tokens(OLD, "ord");
    let keys = || (' '..='~').chain(['\n', '\0', 'é', 'а', '０', '\u{200b}']);
    for id in each_type(0x0196_0c5e_1b2a_7c3d_8e4f_5a6b_7c8d_9e0f) {
        let token = tokens.hide(id).unwrap();
        let mut typos =
            vec![token.to_uppercase(), format!("ord_{}", token[4..].to_uppercase()), token.repeat(2)];
        for place in 0..=token.len() {
            let (before, after) = token.split_at(place);
            typos.extend([before.into(), after.into()]);
            typos.extend(keys().map(|key| format!("{before}{key}{after}")));
            if let Some(rest) = after.get(1..) {
                typos.push(format!("{before}{rest}"));
                typos.extend(keys().map(|key| format!("{before}{key}{rest}")));
            }
            for other in place..token.len() {
                let mut swapped = token.clone().into_bytes();
                swapped.swap(place, other);
                typos.push(String::from_utf8(swapped).unwrap());
            }
        }
        typos.extend([7, 13].map(|zeros| format!("ord_{}{}", "0".repeat(zeros), &token[4..])));
        for typo in typos.iter().filter(|typo| **typo != token) {
            refusal(tokens.reveal(typo), ErrorKind::InvalidId);
        }
    }
}

#[test]
fn neighbouring_ids_get_different_tokens_in_no_order() {
    let tokens = tokens(OLD, "ord");
    let made: Vec<_> = (0..10_000u64).map(|id| tokens.hide(id).unwrap()).collect();
    assert_eq!(made.iter().collect::<HashSet<_>>().len(), made.len());
    assert!((4800..5200).contains(&made.windows(2).filter(|pair| pair[0] < pair[1]).count()));
    for place in 4..24 {
        assert_eq!(made.iter().map(|token| token.as_bytes()[place]).collect::<HashSet<_>>().len(), 32);
    }
}

#[test]
fn a_token_means_nothing_under_another_prefix_or_secret() {
    for id in each_type(7) {
        let token = tokens(OLD, "ord").hide(id).unwrap();
        let why =
            |secret, prefix, token: &str| refusal(tokens(secret, prefix).reveal(token), ErrorKind::InvalidId);
        assert_has(&why(OLD, "usr", &token), "does not begin with usr_");
        assert_has(&why(OLD, "Ord", &token.replacen("ord", "Ord", 1)), "mistyped");
        assert_has(&why(NEW, "ord", &token), "another secret");
    }
}

#[test]
fn after_a_rotation_the_new_secret_hides_and_both_reveal() {
    let (old, new, both) = (tokens(OLD, "ord"), tokens(NEW, "ord"), tokens(&format!("{NEW}\n{OLD}"), "ord"));
    for id in each_type(7) {
        assert_eq!(both.hide(id).unwrap(), new.hide(id).unwrap());
        assert_eq!([&old, &new].map(|maker| both.reveal(&maker.hide(id).unwrap()).unwrap()), [id, id]);
    }
}

#[test]
fn the_same_shape_takes_only_one_secret() {
    let both = shape(&format!("{NEW}\n{OLD}"), "ord", "ticket");
    assert_has(&refusal(both, ErrorKind::InvalidArgument), "several secrets");
}

#[test]
fn a_token_of_another_kind_is_refused_without_showing_its_id() {
    let any = tokens(OLD, "ord");
    let wide = u64::MAX - 12345;
    for (name, id) in [("js53", wide.into()), ("uuid7", wide.into()), ("uuid7", uuid_of(u128::MAX, 4))] {
        let only = any.clone().only(&kind(name)).unwrap();
        refusal(only.hide(id), ErrorKind::InvalidId);
        assert!(
            !refusal(only.reveal(&any.hide(id).unwrap()), ErrorKind::InvalidId).contains(&id.to_string())
        );
    }
    for message in [
        refusal(Id64::try_from(Id::Integer(wide)), ErrorKind::InvalidId),
        refusal(Uuid::try_from(Id::Integer(wide)), ErrorKind::InvalidId),
    ] {
        assert!(!message.contains(&wide.to_string()), "{message}");
    }
}

#[test]
fn an_integer_fills_its_layouts_width_and_no_more() {
    let named = [("js53", 53), ("twitter", 63), ("discord", 63), ("snowflake", 63), ("ticket", 63)];
    let widths = (20..=64).map(|bits| (layout_of(bits), bits.min(63)));
    for (name, bits) in widths.chain(named.map(|(name, bits)| (name.into(), bits))) {
        let (shape, end) = (shape(OLD, "ord", &name).unwrap(), 1u64 << bits);
        let mut used = 0;
        for id in (0..40).chain(end - 40..end) {
            let public = shape.hide(id).unwrap();
            assert_eq!(shape.reveal(public).unwrap(), Id::Integer(id), "{name}");
            used |= u64::from(Id64::try_from(public).unwrap());
        }
        assert_eq!(used, end - 1, "{name}");
        refusal(shape.hide(end), ErrorKind::InvalidId);
        refusal(shape.reveal(end), ErrorKind::InvalidId);
    }
}

#[test]
fn a_uuids_layout_is_hidden_as_any_v8_is() {
    let (layout, id) =
        (shape(OLD, "usr", "time:48,random:74,epoch=2025-01-01").unwrap(), uuid_of(u128::MAX, 8));
    let public = layout.hide(id).unwrap();
    assert_eq!(public, shape(OLD, "usr", "uuid8").unwrap().hide(id).unwrap());
    assert_eq!(layout.reveal(public).unwrap(), id);
    refusal(layout.hide(Uuid::from_u128(8 << 76)), ErrorKind::InvalidId);
}

#[test]
fn what_has_no_public_id_is_refused() {
    assert_has(&refusal(shape(OLD, "ord", &layout_of(19)), ErrorKind::InvalidArgument), "19 bits");
    for name in ["uuid", "uuid4", "ksuid", "tsid", "pool:orders"] {
        refusal(shape(OLD, "ord", name), ErrorKind::InvalidArgument);
    }
    for name in ["ksuid", "typeid", "pool:orders"] {
        refusal(tokens(OLD, "ord").only(&kind(name)), ErrorKind::InvalidArgument);
    }
    refusal(tokens(OLD, "ord").hide(Id::Ksuid(idwell::Ksuid::generate())), ErrorKind::InvalidArgument);
    let users = shape(OLD, "usr", "uuid7").unwrap();
    // The last has a v7's version, and another variant: its bits would be lost.
    for id in [uuid_of(1, 4), Id::Integer(1), Uuid::from_u128(7 << 76).into()] {
        refusal(users.hide(id), ErrorKind::InvalidId);
    }
    refusal(users.reveal(uuid_of(1, 7)), ErrorKind::InvalidId);
    refusal(shape(OLD, "usr", "uuid8").unwrap().hide(Uuid::from_u128(8 << 76)), ErrorKind::InvalidId);
}

#[test]
fn a_bad_prefix_is_refused() {
    for prefix in ["", "ord_", "_ord", "1st", "a b", "a-b", "é", &"x".repeat(33)] {
        assert_has(&refusal(Tokens::new(&Secrets::generate(), prefix), ErrorKind::InvalidArgument), "prefix");
        refusal(shape(OLD, prefix, "ticket"), ErrorKind::InvalidArgument);
    }
}

#[test]
fn a_weak_short_or_damaged_secret_is_refused_and_not_shown() {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    for (line, words) in [
        (OLD[..62].into(), "too short"),
        ("correct horse battery staple".into(), "too short"),
        (format!("{OLD}00"), "too long"),
        (OLD.replace('f', "g"), "other characters"),
        ("0".repeat(64), "weak"),
        ("deadbeef".repeat(8), "weak"),
        ("0123456789abcdef".repeat(4), "weak"),
        (hex(&(0..32).collect::<Vec<u8>>()), "weak"),
        (hex(b"The quick brown fox jumps over a"), "weak"),
    ] {
        let message = refusal(format!("{NEW}\n{line}").parse::<Secrets>(), ErrorKind::InvalidArgument);
        assert_has(&message, words);
        assert_has(&message, "line 2");
        assert!(!message.contains(&line[..8]) && !message.contains(&NEW[..8]), "{message}");
    }
    assert_has(&refusal("\n# none\n".parse::<Secrets>(), ErrorKind::InvalidArgument), "no secret");
    let many = |count| format!("{OLD}\n").repeat(count).parse::<Secrets>();
    assert!(many(16).is_ok());
    assert_has(&refusal(many(17), ErrorKind::InvalidArgument), "over 16");
}

#[test]
fn debug_shows_nothing_of_a_secret() {
    let shown = |text: &str| {
        let secrets: Secrets = text.parse().unwrap();
        format!("{secrets:#?} {:#?} {:#?}", tokens(text, "ord"), shape(text, "ord", "uuid7").unwrap())
    };
    assert_eq!(shown(OLD), shown(NEW));
}

#[test]
fn a_secret_in_the_wrong_place_is_not_echoed() {
    let (tokens, shape) = (tokens(OLD, "ord"), shape(OLD, "ord", "uuid7").unwrap());
    for message in [
        refusal(Secrets::read(OLD), ErrorKind::InvalidArgument),
        refusal(Tokens::new(&Secrets::generate(), OLD), ErrorKind::InvalidArgument),
        refusal(tokens.reveal(OLD), ErrorKind::InvalidId),
        refusal(tokens.parse(OLD), ErrorKind::InvalidId),
        refusal(shape.parse(OLD), ErrorKind::InvalidId),
        refusal(shape.parse_public(OLD), ErrorKind::InvalidId),
    ] {
        assert_has(&message, "looks like a secret");
        assert!(!message.contains(&OLD[..8]), "{message}");
    }
}

#[test]
fn new_secrets_differ_and_are_read_back_as_written() {
    let mut lines = HashSet::new();
    for _ in 0..200 {
        let (secrets, mut text) = (Secrets::generate(), Vec::new());
        secrets.write(&mut text).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert_eq!(Tokens::new(&secrets, "a").unwrap().hide(1).unwrap(), tokens(&text, "a").hide(1).unwrap());
        assert!(lines.insert(text));
    }
}
