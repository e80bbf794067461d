//! Finding IDs in free text.

use idwell::scan::{Hit, Scanner};
use idwell::{Inspector, Kind, MakerOptions, Seeded};

use super::at;

const NOW: &str = "2026-06-01";
const UUID: &str = "01970c20-445e-7d81-baca-41b6f867d37b";
const OBJECTID: &str = "6833e66a1570af6cd0f956fe";
const SNOWFLAKE: &str = "175928847299117063";
const IDS: [&str; 8] = [
    UUID,
    OBJECTID,
    SNOWFLAKE,
    "01ARZ3NDEKTSV4RRFFQ69G5FAV",
    "0ujtsYcgvSTl8PAuAdqWYSMnLOv",
    "9m4e2mr0ui3e8a215n4g",
    "user_01h455vb4pex5vsknk084sn02q",
    "0AWE5HZP3SKTK",
];
/// Where an ID stands, as the `@`.
const SETTINGS: [&str; 19] = [
    "@",
    "It was @.",
    "(@), then",
    "1,@,2\r",
    "id=@&x=1",
    r#"{"id":"@"}"#,
    r#"{\"id\":\"@\"}"#,
    "GET https://example.com/v1/orders/@?x=1",
    "/orders/@/items",
    "next=%2Forders%2F@%2Fitems",
    "next=%252F@",
    r"failed:\n@\nat",
    r"\u0022@\u0022",
    "\x1b[1;31m@\x1b[0m",
    "\x1b[m\x1b[K@\x1b[m",
    r"\u001b[32m@\u001b[0m",
    "order-@.json",
    "주문@을",
    "\0@\0",
];

struct Draws(u64);

impl Draws {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 32) % limit
    }

    fn text(&mut self, alphabet: &str, length: u64) -> String {
        (0..length)
            .map(|_| char::from(alphabet.as_bytes()[self.below(alphabet.len() as u64) as usize]))
            .collect()
    }
}

fn hits<'a>(scanner: Scanner, pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<(u64, String)> {
    let (mut scanner, mut found) = (scanner.now(at(NOW)), Vec::new());
    let mut keep = |hit: Hit| found.push((hit.line(), hit.text().to_owned()));
    pieces.into_iter().for_each(|piece| scanner.feed(piece, &mut keep));
    scanner.finish(keep);
    found
}

fn found(text: impl AsRef<[u8]>) -> Vec<String> {
    hits(Scanner::new(), [text.as_ref()]).into_iter().map(|(_, text)| text).collect()
}

#[test]
fn every_kind_is_found_in_every_setting() {
    for (id, setting) in IDS.iter().flat_map(|id| SETTINGS.map(|setting| (id, setting))) {
        assert_eq!(found(setting.replace('@', id)), [*id], "{setting:?}");
    }
}

#[test]
fn an_id_is_found_after_a_character_that_ends_in_a_letter_byte() {
    for id in [UUID, OBJECTID, SNOWFLAKE] {
        assert_eq!(found([b"\x83\x68", id.as_bytes(), b"\xe9"].concat()), [id]);
    }
}

#[test]
fn a_part_of_a_longer_token_is_no_id() {
    for id in [UUID, OBJECTID, SNOWFLAKE] {
        for setting in ["x@", "@x", "777@", "@777", "5759e988-@", "@-00f1"] {
            assert_eq!(found(setting.replace('@', id)), [""; 0], "{setting} {id}");
        }
    }
    for setting in [
        "0.@",
        "f.llvm.@",
        "@.5",
        " -@",
        "+@",
        "v_@",
        "@_v",
        "0x@",
        "@ ns",
        "dd.trace_id=@",
        r#""spanId": "@""#,
    ] {
        assert_eq!(found(setting.replace('@', SNOWFLAKE)), [""; 0], "{setting}");
    }
}

#[test]
fn each_id_of_a_composite_key_is_found() {
    for (id, joiner) in
        [UUID, OBJECTID, SNOWFLAKE, "1748255130718123456"].iter().flat_map(|id| [(id, "-"), (id, "_")])
    {
        assert_eq!(found(format!("key {}.", [*id; 3].join(joiner))), [*id; 3]);
    }
    assert_eq!(found("Duplicate entry '42-1748255130718123456' for key"), ["1748255130718123456"]);
    assert_eq!(found(r#"{"id":"2278584739065882267_25025320"}"#), ["2278584739065882267"]);
    assert_eq!(found("20250526103000123_1 123-456789012345678-9012 instagram.com/p/SHORTCODE/"), [""; 0]);
    assert_eq!(found("4242-1748255130718123456.tmp 123456789_2278584739065882267_n.jpg"), [""; 0]);
}

#[test]
fn nanoseconds_are_told_from_a_tweet_by_their_key() {
    for (key, count) in [("ts=", 0), (r#""timeUnixNano":""#, 0), ("created_at: ", 0), ("tweets=", 1), ("", 1)]
    {
        assert_eq!(found(format!("{key}1748255130718123456")).len(), count, "{key}");
    }
}

#[test]
fn hits_have_the_readings_that_inspect_gives() {
    let inspector = Inspector::new().now(at(NOW));
    for kind in "v1 v4 v7 objectid ulid ksuid typeid twitter discord sonyflake js53 tsid xid".split(' ') {
        let options = MakerOptions::new().at(at("2026-02-03"));
        let ids = Seeded::new(&kind.parse().unwrap(), &options, 1, 200, None).unwrap();
        let (text, mut count) = (ids.map(|id| format!("{id}\n")).collect::<String>(), 0);
        Scanner::new().now(at(NOW)).feed(text.as_bytes(), |hit| {
            assert_eq!(hit.readings(), inspector.read(hit.text()).unwrap());
            count += 1;
        });
        assert_eq!(count, 200, "{kind}");
    }
}

#[test]
fn a_stated_kind_is_the_only_one_found() {
    let text = IDS.join(" ") + " 200 1748255130718";
    let kinds = ["v7", "objectid", "discord", "ulid", "ksuid", "xid", "typeid"];
    for (kind, id) in kinds.into_iter().zip(IDS) {
        let scanner = Scanner::of(&kind.parse().unwrap()).unwrap();
        assert_eq!(
            hits(scanner, [text.replace(IDS[6], if kind == "ulid" { "" } else { IDS[6] }).as_bytes()]),
            [(1, id.into())]
        );
    }
    assert_eq!(hits(Scanner::of(&Kind::Uuid4).unwrap(), [text.as_bytes()]), []);
    let custom = Scanner::of(&"time:42,node:10,sequence:12,epoch=2020-01-01".parse().unwrap()).unwrap();
    assert_eq!(hits(custom, [text.as_bytes()]), [(1, SNOWFLAKE.into())]);
    assert!(Scanner::of(&Kind::NanoId).is_err() && Scanner::of(&Kind::Ticket).is_err());
}

fn lookalike(draws: &mut Draws) -> String {
    const HEX: &str = "0123456789abcdef";
    const DIGITS: &str = "0123456789";
    const BASE62: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let (length, second) = (draws.below(30) + 1, 1_600_000_000 + draws.below(170_000_000));
    match draws.below(13) {
        0 => draws.text("etaoinshrdlucmfg", length),
        1 => "counterdemonstrating internationalization AbstractSingletonProxyBean".into(),
        2 => format!("{second} {second}123 {second}123456 {second}.123456789 ts={second}123456789"),
        3 => [7, 12, 13, 20, 32, 40, 64].map(|length| draws.text(HEX, length)).join(" "),
        4 => format!("00-{}-{}-01", draws.text(HEX, 32), draws.text(HEX, 16)),
        5 => format!("Root=1-{second:x}-{}", draws.text(HEX, 24)),
        6 => format!("0.{} {}.5", draws.text(DIGITS, length), draws.text(DIGITS, length)),
        7 => draws.text(&format!("{BASE62}+/"), 76),
        8 => draws.text(&format!("{BASE62}+/"), 27) + "=",
        9 => [36, 90, 43].map(|length| draws.text(&format!("{BASE62}-_"), length)).join("."),
        10 => format!("trace_id={} span={1} 0x{1}", draws.text(DIGITS, 19), draws.text(HEX, 16)),
        11 => format!("2025-05-26T10:25:30.718Z 20250526102530 10.0.{length}.1:443"),
        _ => format!("job_{} sk_live_{}", draws.text(DIGITS, 18), draws.text(BASE62, 24)),
    }
}

#[test]
fn megabytes_of_lookalikes_hold_no_id() {
    let mut draws = Draws(1);
    let text: String = (0..120_000).map(|_| lookalike(&mut draws) + &draws.text(" \n", 1)).collect();
    assert!(text.len() > 8_000_000);
    assert_eq!(found(text), [""; 0]);
    assert_eq!(found((0..4_000_000).map(|_| draws.below(256) as u8).collect::<Vec<_>>()), [""; 0]);
}

#[test]
fn the_hits_are_the_same_wherever_the_input_is_cut() {
    let (mut draws, mut text, mut line, mut planted) = (Draws(2), String::new(), 1, Vec::new());
    for _ in 0..3000 {
        let (id, setting) = (IDS[draws.below(8) as usize], SETTINGS[draws.below(19) as usize]);
        let gap = draws.text("     \n", 1);
        text += &format!("{} {}{gap}", lookalike(&mut draws), setting.replace('@', id));
        planted.push((line, id.to_owned()));
        line += u64::from(gap == "\n");
    }
    for size in (1..70).chain([127, 128, 129, 4096, text.len()]) {
        assert!(hits(Scanner::new(), text.as_bytes().chunks(size)) == planted, "pieces of {size}");
    }
}

#[test]
fn scraps_of_syntax_give_the_same_hits_whole_and_byte_by_byte() {
    let scraps: Vec<_> =
        "% \\ u 2F \x1b[ ; m - _ / . = : \n é trace 0 abc".split(' ').chain(IDS).chain([" "]).collect();
    let mut draws = Draws(3);
    let text: String = (0..100_000).map(|_| scraps[draws.below(scraps.len() as u64) as usize]).collect();
    let whole = hits(Scanner::new(), [text.as_bytes()]);
    assert!(whole.len() > 1000 && whole == hits(Scanner::new(), text.as_bytes().chunks(1)));
}
