//! Addresses and URNs, which `inspect` and `scan` must read alike.

use idwell::scan::Scanner;
use idwell::{Inspector, Kind, Reading};

use crate::at;

const NOW: &str = "2026-06-01";
/// Each kind, one of its IDs, that ID's time, and the addresses that hold it as the `#`.
const POSTS: [(&str, &str, &str, &[&str]); 8] = [
    (
        "twitter",
        "1926947798247407623",
        "2025-05-26T10:25:30.718Z",
        &[
            "https://x.com/a/status/#?s=20&t=1926947798247407999",
            "https://mobile.Twitter.com/123456789012345/status/#/photo/1",
            "x.com/i/web/status/#",
            "https://x.com/intent/like?tweet_id=#",
            r"https:\/\/twitter.com\/a\/statuses\/#",
            "https://web.archive.org/web/20250601000000/https://twitter.com/a/status/#",
            "https://l.example.com/?u=https%3A%2F%2Fx.com%2Fa%2Fstatus%2F#",
        ],
    ),
    (
        "discord",
        "175928847299117063",
        "2016-04-30T11:18:25.796Z",
        &[
            "https://discord.com/channels/81384788765712384/81384788765712385/#",
            "https://canary.discordapp.com/channels/@me/#",
            "https://cdn.discordapp.com/emojis/#.png?size=48",
        ],
    ),
    (
        "mastodon",
        "114573648246734849",
        "2025-05-26T10:25:30.718Z",
        &[
            "https://mastodon.example/@a/#",
            "https://social.example.org/@a@other.example/#",
            "https://mastodon.example/users/a/statuses/#/activity",
        ],
    ),
    (
        "tiktok",
        "6854717870488702213",
        "2020-07-29T02:06:13Z",
        &["https://www.tiktok.com/@a/video/#?lang=en", "https://m.tiktok.com/v/#.html"],
    ),
    (
        "instagram",
        "B-fKL9qpeab",
        "2020-04-02T17:28:09.646Z",
        &[
            "https://www.instagram.com/p/#/?igsh=MTc4MmM1YmI2Ng==",
            "instagram.com/a.b_c/reel/#",
            "instagram.com/reels/videos/#/",
            "https://www.instagram.com/p/#aaaaaaaaaaaaaa-_aaaaaaaaaaaa/",
        ],
    ),
    (
        "instagram",
        "2278584739065882267",
        "2020-04-02T17:28:09.646Z",
        &["https://www.instagram.com/stories/a/#/"],
    ),
    (
        "linkedin",
        "6685980502161199104",
        "2020-07-06T18:59:31.226Z",
        &[
            "urn:li:activity:#",
            "https://www.linkedin.com/posts/activity-#-r1Mi",
            "https://www.linkedin.com/events/#/",
            "urn:li:comment:(activity:6685980502161100000,#)",
            "https://www.linkedin.com/feed/update/urn%3Ali%3AugcPost%3A#/",
            "https://www.linkedin.com/posts/a_topic-2020-activity-#-AbCd?utm_source=share",
            "https://www.linkedin.com/posts/a_share-#-_x1Z",
        ],
    ),
    (
        "tid",
        "3jzfcijpj2z2a",
        "2023-06-30T15:03:01.887007Z",
        &[
            "https://bsky.app/profile/a.bsky.social/post/#",
            "at://did:plc:z72i7hdynmk6r22z27h6tvur/app.bsky.feed.post/#",
        ],
    ),
];

fn read(text: &str) -> idwell::Result<Vec<Reading>> {
    Inspector::new().now(at(NOW)).read(text)
}

fn scan(scanner: Scanner, text: &str, piece: usize) -> Vec<(String, Vec<Reading>)> {
    let (mut scanner, mut hits) = (scanner.now(at(NOW)), Vec::new());
    for piece in format!("{text}\n").as_bytes().chunks(piece) {
        scanner.feed(piece, |hit| hits.push((hit.text().into(), hit.readings().to_vec())));
    }
    hits
}

#[test]
fn the_site_chooses_the_one_reading() {
    for (kind, id, time, addresses) in POSTS {
        for address in addresses.iter().map(|address| address.replace('#', id)) {
            let readings = read(&address).unwrap();
            let told: Vec<_> = readings.iter().map(|reading| (reading.kind(), reading.time())).collect();
            assert_eq!(told, [(kind, Some(at(time)))], "{address}");
            assert_eq!(read(&format!("<{address}>,")).unwrap(), readings, "{address}");
            for setting in ["see @ today", "[post](@).", r#"{"url":"@"}"#, "7,@,x"] {
                for piece in [1, 4096] {
                    let hits = scan(Scanner::new(), &setting.replace('@', &address), piece);
                    assert!(hits.contains(&(id.into(), readings.clone())), "{setting} {address}: {hits:?}");
                }
            }
        }
    }
}

#[test]
fn a_host_that_only_resembles_a_sites_chooses_nothing() {
    for address in
        ["https://netflix.com/a/status/#", "https://x.com.example/a/status/#", "https://x.com@a.example/b/#"]
    {
        assert!(read(&address.replace('#', POSTS[0].1)).unwrap().len() > 1, "{address}");
    }
    let hits =
        scan(Scanner::new(), "https://x.com/a,b/1926947798247407623 my-instagram.com/p/B-fKL9qpeab", 99);
    assert!(hits.len() == 1 && hits[0].1.len() > 1, "{hits:?}");
}

#[test]
fn any_other_address_gives_its_last_id() {
    let address = "https://example.com/users/6833e66a1570af6cd0f956fe/orders/01970c20-445e-7d81-baca-41b6f867d37b?page=2";
    assert_eq!(read(&format!("{address}&next=https://x.com/a")).unwrap()[0].kind(), "uuid7");
    let read_as = |kind: Kind, text| Inspector::new().kind(kind).read(text).unwrap()[0].id().to_string();
    assert_eq!(read_as(Kind::ObjectId, address), "6833e66a1570af6cd0f956fe");
    assert_eq!(read_as(Kind::Ticket, "https://example.com/orders/1001/?page=2"), "1001");
}

#[test]
fn an_address_gets_no_invented_time() {
    for early in ["https://twitter.com/jack/status/20", "https://mastodon.example/@a/1"] {
        let readings = read(early).unwrap();
        assert_eq!((readings[0].kind(), readings[0].time()), ("ticket", None));
    }
    for (address, cause) in [
        ("https://x.com/123456789012345", "holds no ID"),
        ("https://vm.tiktok.com/ZMabcdefg/", "holds no ID"),
        ("https://www.instagram.com/share/p/BAfKL9qpeab", "holds no ID"),
        ("https://www.instagram.com/stories/highlights/17890000000000000/", "holds no ID"),
        ("https://x.com/a/status/9026947798247407623", "its time would be 2079"),
        ("https://www.tiktok.com/@a/video/685471787048870221", "its time would be 1975"),
        ("https://x.com/a/status/1926947798247407…", "cut short"),
        ("https://x.com/a/status/1926947798247407...", "cut short"),
        ("https://bsky.app/profile/a.bsky.social/feed/bestoffollows", "holds no ID"),
        ("https://example.com/about", "no ID of a known kind"),
    ] {
        let error = read(address).unwrap_err().to_string();
        assert!(error.contains(cause), "{address}: {error}");
    }
    let file =
        "https://cdn.discordapp.com/attachments/81384788765712384/175928847299117063/1926947798247407623.png";
    assert_eq!(read(file).unwrap()[0].id().to_string(), "175928847299117063");
}

#[test]
fn a_scan_for_one_kind_passes_over_another_sites_ids() {
    let text = "https://x.com/a/status/175928847299117063 https://discord.com/users/175928847299117064";
    let found = |kind: &str| scan(Scanner::of(&kind.parse().unwrap()).unwrap(), text, 99);
    assert_eq!(found("discord").into_iter().map(|hit| hit.0).collect::<Vec<_>>(), ["175928847299117064"]);
    assert_eq!(found("snowflake").len(), 2);
    assert_eq!(found("time:41,worker:10,sequence:12,epoch=1288834974657")[0].0, "175928847299117063");
    assert_eq!(scan(Scanner::new(), "https://x.com/a/status/1926947798247407…", 99), []);
}
