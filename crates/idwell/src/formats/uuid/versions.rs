//! Each version of UUID as a format.

use std::borrow::Cow;

use super::gregorian::{pack_v1, pack_v6};
use super::{encode, fields, notes, v7};
use crate::formats::common::detection::{Alone, IfNumber, InText};
use crate::formats::common::fields::FieldMap;
use crate::formats::common::format::{Carrier, Family, Format};
use crate::formats::common::making::{AtTick, BATCH, Making, Steps, write_each, write_texts};
use crate::formats::common::ordered;
use crate::formats::common::traits::{Chance, Disorder, Order, Traits};
use crate::formats::layout::ONE_TICK;
use crate::{Id, Kind, Result, Uuid};

/// Fewer IDs than this do not repay the filling of a batch.
const LEAST_BATCH: usize = 17;

const NODE: &str = "its maker's node, which may be a network card's address; idwell's is random by default";
const NAME: &[&str] = &["its name, to anyone who can guess it and knows the namespace"];

const HASHED: Chance = Chance::Stated {
    bits: 122,
    assumption: "each is 122 bits of the hash of a different name, not chosen to collide",
};
const ONLY_ONE: Chance = Chance::Stated { bits: 0, assumption: "there is only one such ID" };

/// Reads any UUID, and makes a v7.
pub(crate) static ANY: Format = Format {
    name: "uuid",
    kind: Some(Kind::Uuid),
    family: Family::AnyUuid,
    fields: &fields::V7,
    fields_of: Some(|id| Cow::Borrowed(fields::of(Uuid::from_u128(id.bits().low)))),
    bytes: Some(16),
    parse,
    carrier: CARRIER,
    alone: Some(Alone { lengths: &[36, 32], mark: None, if_number: IfNumber::Format, since: None }),
    in_text: InText::Hyphenated,
    making: MAKE_V7,
    notes: Some(notes::of),
    traits: V7_TRAITS,
};

pub(crate) static V1: Format = version(
    "uuid1",
    Kind::Uuid1,
    &fields::V1,
    Making::Gregorian(pack_v1),
    gregorian(Order::Not(Disorder {
        reason: "the low bits of its time come first; uuid6 reorders them",
        fault: "does not sort by time: its lowest time bits come first",
        remedy: "convert the keys to uuid6, which loses nothing, or filter on a time column",
        is_timeuuid: true,
    })),
);

pub(crate) static V2: Format = version(
    "uuid2",
    Kind::Uuid2,
    &fields::V2,
    Making::Dce,
    traits(
        Order::Not(Disorder {
            reason: "its local ID comes first",
            fault: "does not sort by time: its local ID comes first",
            remedy: "filter on a time column",
            is_timeuuid: false,
        }),
        &[NODE, "a user, group or organisation number"],
        Chance::RandomBits {
            bits: 47,
            made: "all differ only in their random node, and are made each by its own process",
        },
    ),
);

pub(crate) static V3: Format = version(
    "uuid3",
    Kind::Uuid3,
    &fields::V3,
    Making::Hashed(|namespace, name| super::v3(namespace, name)),
    traits(Order::TIMELESS, NAME, HASHED),
);

pub(crate) static V4: Format = version(
    "uuid4",
    Kind::Uuid4,
    &fields::V4,
    Making::Plain(Steps {
        now: || Ok(Id::Uuid(super::v4())),
        write_many: Some(write_v4),
        at: None,
        takes_prefix: false,
    }),
    traits(Order::TIMELESS, &[], Chance::Random { made: "each is drawn on its own" }),
);

pub(crate) static V5: Format = version(
    "uuid5",
    Kind::Uuid5,
    &fields::V5,
    Making::Hashed(|namespace, name| super::v5(namespace, name)),
    traits(Order::TIMELESS, NAME, HASHED),
);

pub(crate) static V6: Format =
    version("uuid6", Kind::Uuid6, &fields::V6, Making::Gregorian(pack_v6), gregorian(Order::BY_TIME));

pub(crate) static V7: Format = version("uuid7", Kind::Uuid7, &fields::V7, MAKE_V7, V7_TRAITS);

pub(crate) static V8: Format = version(
    "uuid8",
    Kind::Uuid8,
    &fields::V8,
    Making::HashedOrGiven(|namespace, name| super::v8_sha256(namespace, name)),
    traits(
        Order::Not(Disorder {
            fault: "holds no time that is known",
            remedy: "give its layout, or filter on a time column",
            ..Disorder::TIMELESS
        }),
        &["whatever data its maker put in, or a hashed name to anyone who can guess it"],
        HASHED,
    ),
);

pub(crate) static NIL: Format = version(
    "nil",
    Kind::Nil,
    &fields::NIL,
    Making::Constant(Uuid::nil()),
    traits(Order::TIMELESS, &[], ONLY_ONE),
);

pub(crate) static MAX: Format = version(
    "max",
    Kind::Max,
    &fields::MAX,
    Making::Constant(Uuid::max()),
    traits(Order::TIMELESS, &[], ONLY_ONE),
);

/// What holds for any layout of 122 bits. The layout itself gives the name and the fields.
pub(crate) static LAYOUT: Format = Format {
    name: "layout",
    kind: None,
    family: Family::UuidLayout,
    fields: &fields::V8,
    fields_of: None,
    bytes: Some(16),
    parse,
    carrier: CARRIER,
    alone: None,
    in_text: InText::Hyphenated,
    making: Making::FromLayout,
    notes: Some(notes::of),
    traits: traits(Order::BY_TIME, &[], Chance::Random { made: ONE_TICK }),
};

const CARRIER: Carrier = Carrier::Variant(|bits| Id::Uuid(Uuid::from_u128(bits.low)));

const MAKE_V7: Making = Making::Plain(Steps {
    now: || v7::checked_v7().map(Id::Uuid),
    write_many: Some(write_v7),
    at: Some(AtTick {
        counter_bits: ordered::FIXED_TIME_BITS,
        id: |tick, count| Id::Uuid(v7::counted(tick, count)),
    }),
    takes_prefix: false,
});

const V7_TRAITS: Traits = traits(Order::BY_TIME, &[ordered::REVEALS], Chance::Counted);

const fn version(
    name: &'static str,
    kind: Kind,
    fields: &'static FieldMap,
    making: Making,
    traits: Traits,
) -> Format {
    Format {
        name,
        kind: Some(kind),
        family: Family::UuidVersion,
        fields,
        fields_of: None,
        bytes: Some(16),
        parse,
        carrier: CARRIER,
        // A text is taken for any UUID, and then shows its own version.
        alone: None,
        in_text: InText::Hyphenated,
        making,
        notes: Some(notes::of),
        traits,
    }
}

const fn traits(order: Order, reveals: &'static [&'static str], chance: Chance) -> Traits {
    Traits { order, reveals, chance, is_one_per_tick: false }
}

const fn gregorian(order: Order) -> Traits {
    // A random node has its multicast bit set, which leaves 47 beside the clock sequence's 14.
    let made = "all are made in one tick, each by its own process on a random node";
    Traits {
        order,
        reveals: &[NODE],
        chance: Chance::RandomBits { bits: 47 + 14, made },
        is_one_per_tick: true,
    }
}

fn parse(text: &str) -> Result<Id> {
    super::parse(text).map(Id::Uuid)
}

/// Whether `id` is of the version that `format` stands for.
#[inline]
pub(crate) fn is_of(format: &Format, id: Uuid) -> bool {
    std::ptr::eq(format.fields, fields::of(id))
}

fn write_v4(count: usize, separator: &[u8], out: &mut Vec<u8>) -> Result<()> {
    if count < LEAST_BATCH {
        return write_each(count, separator, out, || Ok(encode(super::v4())));
    }
    let mut batch = [Uuid::nil(); BATCH];
    super::fill_v4(&mut batch[..count]);
    write_texts(count, batch.iter().map(|&id| encode(id)), separator, out);
    Ok(())
}

fn write_v7(count: usize, separator: &[u8], out: &mut Vec<u8>) -> Result<()> {
    if count < LEAST_BATCH {
        return write_each(count, separator, out, || v7::checked_v7().map(encode));
    }
    let mut batch = [Uuid::nil(); BATCH];
    super::fill_v7(&mut batch[..count]);
    // A batch has one reading of the clock, so its first ID speaks for all.
    v7::check_time(&fields::V7, batch[0])?;
    write_texts(count, batch.iter().map(|&id| encode(id)), separator, out);
    Ok(())
}
