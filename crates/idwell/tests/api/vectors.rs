//! Examples from RFC 9562, MongoDB's ObjectId specification and the Snowflake vendors.

use idwell::{ObjectId, Uuid, uuid};

use crate::{at, read_as};

#[test]
fn the_rfcs_timed_vectors_are_read() {
    for (kind, text) in [
        ("uuid1", "c232ab00-9414-11ec-b3c8-9f6bdeced846"),
        ("uuid6", "1ec9414c-232a-6b00-b3c8-9f6bdeced846"),
        ("uuid7", "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"),
    ] {
        let reading = read_as(kind, text);
        assert_eq!(reading.time(), Some(at("2022-02-22T19:22:22Z")));
        let fields = [("clock_seq", 0x33c8), ("node", 0x9f6b_dece_d846)];
        assert_eq!(reading.fields().collect::<Vec<_>>(), fields[..if kind == "uuid7" { 0 } else { 2 }]);
    }
    assert_eq!(read_as("uuid", "919108f7-52d1-4320-9bac-f847db4148a8").kind(), "uuid4");
}

#[test]
fn the_rfcs_vectors_are_made() {
    let (dns, name) = (Uuid::NAMESPACE_DNS, "www.example.com");
    let v1 = uuid::parse("c232ab00-9414-11ec-b3c8-9f6bdeced846").unwrap();
    for (id, text) in [
        (uuid::v3(dns, name), "5df41881-3aed-3515-88a7-2f4a814cf09e"),
        (uuid::v5(dns, name), "2ed6657d-e927-568b-95e1-2665a8aea6a2"),
        (uuid::v8_sha256(dns, name), "5c146b14-3c52-8afd-938a-375d0df1fbf6"),
        (uuid::v1_to_v6(v1).unwrap(), "1ec9414c-232a-6b00-b3c8-9f6bdeced846"),
        (
            uuid::v8(0x2489e9ad2ee20e000ec932d5f69181c0_u128.to_be_bytes()),
            "2489e9ad-2ee2-8e00-8ec9-32d5f69181c0",
        ),
    ] {
        assert_eq!(id.to_string(), text);
    }
}

#[test]
fn an_objectids_seconds_are_unsigned() {
    for (seconds, time) in [
        ("00000000", "1970-01-01T00:00:00Z"),
        ("7FFFFFFF", "2038-01-19T03:14:07Z"),
        ("80000000", "2038-01-19T03:14:08Z"),
        ("FFFFFFFF", "2106-02-07T06:28:15Z"),
    ] {
        let id: ObjectId = format!("{seconds}0000000000000000").parse().unwrap();
        assert_eq!(id.time().to_string(), time);
        assert_eq!(ObjectId::generate_at(at(time)).unwrap().time(), id.time());
    }
    assert!(ObjectId::generate_at(at("2106-02-07T06:28:16Z")).is_err());
    assert!("twelve chars".parse::<ObjectId>().is_err());
}

#[test]
fn published_snowflakes_are_read() {
    for (kind, text, time) in [
        ("discord", "175928847299117063", "2016-04-30T11:18:25.796Z"),
        ("instagram", "11637205501278089", "2011-09-09T22:28:04.721Z"),
        ("twitter-unix", "6685980502161199104", "2020-07-06T18:59:31.226Z"),
        ("tiktok", "6854717870488702213", "2020-07-29T02:06:13Z"),
        (
            "time:29,worker:21,sequence:13,epoch=1474300800000,tick=1s",
            "180363646902239241",
            "2017-01-19T04:15:46Z",
        ),
    ] {
        assert_eq!(read_as(kind, text).time_text().unwrap(), time);
    }
    let instagram = read_as("instagram", "11637205501278089");
    assert_eq!(instagram.fields().collect::<Vec<_>>(), [("shard", 1341), ("sequence", 905)]);
}

#[test]
fn times_before_1970_and_after_9999_come_out_right() {
    for (text, time) in [
        ("00000000-0000-1000-8000-000000000000", "1582-10-15T00:00:00Z"),
        ("13813fff-1dd2-11b2-8000-000000000000", "1969-12-31T23:59:59.9999999Z"),
        ("ffffffff-ffff-6fff-bfff-ffffffffffff", "5236-03-31T21:21:00.6846975Z"),
        ("ffffffff-ffff-7fff-bfff-ffffffffffff", "+010889-08-02T05:31:50.655Z"),
    ] {
        let read = read_as("uuid", text).time().unwrap();
        assert_eq!((read.to_string().as_str(), read), (time, at(time)));
    }
}
