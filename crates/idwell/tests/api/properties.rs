//! Round trips and sort order, over seeded input.

use idwell::{Id, Inspector, Kind, Layout, Maker, MakerOptions, ObjectId, Timestamp, Uuid, uuid};
use proptest::prelude::*;

const YEAR_NS: i128 = 31_556_952_000_000_000;

fn scale() -> impl Strategy<Value = String> {
    (-60_000_000_000_000..250_000_000_000_000_i64, 1..1000_u32, "ns|us|ms|s")
        .prop_map(|(epoch, count, unit)| format!("epoch={epoch},tick={count}{unit}"))
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn uuid_text_agrees_with_the_uuid_crate(bits: u128, place in 0..36_usize, byte: u8) {
        let id = Uuid::from_u128(bits);
        let mut text = uuid::encode(id);
        prop_assert_eq!(text.to_vec(), id.to_string().into_bytes());
        prop_assert_eq!(uuid::parse(format!("{:X}", id.simple()))?, id);
        text[place] = byte;
        prop_assert_eq!(uuid::parse(text).ok(), Uuid::try_parse_ascii(&text).ok());
    }

    #[test]
    fn v6_sorts_by_time_and_converts_to_v1_and_back(ticks in [0..1_i128 << 60, 0..1_i128 << 60]) {
        let times = ticks.map(|tick| Timestamp::from_unix_ns((tick - 0x01B2_1DD2_1381_4000) * 100));
        let ids = times.map(|time| uuid::v6_at(time).unwrap());
        prop_assert_eq!(ids[0] < ids[1], times[0] < times[1]);
        let v1 = uuid::v6_to_v1(ids[0])?;
        prop_assert_eq!((v1.get_version_num(), uuid::time(v1)), (1, Some(times[0])));
        prop_assert_eq!(uuid::v1_to_v6(v1)?, ids[0]);
    }

    #[test]
    fn v7_text_sorts_by_time(ms in 0..(1_i64 << 48) - 1) {
        let [first, second] = [ms, ms + 1].map(|ms| uuid::v7_at(Timestamp::from_unix_ms(ms)).unwrap());
        prop_assert!(uuid::encode(first) < uuid::encode(second));
        prop_assert_eq!(uuid::time(first), Some(Timestamp::from_unix_ms(ms)));
    }

    #[test]
    fn objectid_text_round_trips_and_sorts_as_bytes(a: [u8; 12], b: [u8; 12]) {
        let [first, second] = [a, b].map(|bytes| ObjectId::from_bytes(bytes).to_string());
        prop_assert_eq!(first.cmp(&second), a.cmp(&b));
        prop_assert_eq!(first.parse::<ObjectId>()?.to_bytes(), a);
    }

    #[test]
    fn timestamps_round_trip_in_any_year(ns in prop_oneof![-3000 * YEAR_NS..9000 * YEAR_NS, -900_000 * YEAR_NS..900_000 * YEAR_NS]) {
        let time = Timestamp::from_unix_ns(ns);
        prop_assert_eq!(time.to_string().parse::<Timestamp>()?, time);
    }

    #[test]
    fn an_integer_layout_round_trips_and_decodes(time in 1..=40_u32, node in 1..=12_u32, low in 1..=12_u32, scale in scale(), bits: u64) {
        let layout: Layout = format!("time:{time},worker:{node},sequence:{low},{scale}").parse()?;
        prop_assert_eq!(&layout.to_string().parse::<Layout>()?, &layout);
        let id = bits >> (64 - time - node - low);
        let reading = layout.decode(id)?;
        let tick = (reading.time().unwrap().unix_ns() - layout.epoch().unix_ns()) as u128 / layout.tick().as_nanos();
        let packed = (tick << node | reading.field("worker").unwrap()) << low | reading.field("sequence").unwrap();
        prop_assert_eq!(packed, u128::from(id));
    }

    #[test]
    fn a_122_bit_layout_gives_back_what_was_packed(time in 26..=64_u32, node in 1..=26_u32, scale in scale(), tick: u64, region: u64) {
        let layout: Layout = format!("time:{time},region:{node},random:{},{scale}", 122 - time - node).parse()?;
        prop_assert_eq!(&layout.to_string().parse::<Layout>()?, &layout);
        let elapsed = i128::from(tick >> (64 - time)) * layout.tick().as_nanos() as i128;
        let (at, region) = (Timestamp::from_unix_ns(layout.epoch().unix_ns() + elapsed), region >> (64 - node));
        let made = Maker::new(&layout.clone().into(), &MakerOptions::new().at(at).field("region", region))?.generate()?;
        let Id::Uuid(id) = made else { panic!("{made} is not a UUID") };
        let reading = layout.decode_uuid(id)?;
        prop_assert_eq!((reading.time(), reading.field("region")), (Some(at), Some(region.into())));
    }

    #[test]
    fn any_text_is_read_or_refused_in_printable_words(text in r#"(?s).{0,40}|(time:|epoch=|tick=|UUID\(|urn:uuid:|[0-9]{1,20}|[-+,.:"{})éeT\x1b]){0,9}"#) {
        let errors = [
            Inspector::new().read(&text).err(),
            text.parse::<Kind>().err(),
            text.parse::<Layout>().err(),
            text.parse::<Timestamp>().err(),
            text.parse::<ObjectId>().err(),
            uuid::parse(&text).err(),
        ];
        for message in errors.iter().flatten().map(|error| format!("{error:#}")) {
            prop_assert!(!message.is_empty() && !message.contains(char::is_control), "{:?}", message);
        }
    }
}
