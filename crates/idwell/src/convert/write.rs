//! From a value to its text in a form that has room for it.

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;

use super::Form;
use super::read::SHORTCODE_DIGITS;
use super::value::{Value, WIDEST};
use crate::codec::{hex, write_decimal};
use crate::uuid::formats;
use crate::{Error, Id, Id64, Kind, Ksuid, ObjectId, Result, TypeId, Ulid, Uuid, uuid};

/// Appends nothing if it fails. The value's size is the form's, or none.
pub(super) fn write(form: &Form, value: &Value, out: &mut Vec<u8>) -> Result<()> {
    let (number, padded) = (value.bits.low, value.padded());
    if let (None, Some(size @ ..16)) = (value.size, form.size())
        && number >> (size * 8) != 0
    {
        return Err(Error::id(format!("{number} does not fit the {} bits of {form}", size * 8)));
    }
    let bytes = &padded[WIDEST - value.size.unwrap_or(16)..];
    match form {
        Form::Kind(kind) => id_of(kind, value)?.write(out),
        Form::Urn => {
            out.extend_from_slice(b"urn:uuid:");
            out.extend_from_slice(&uuid::encode(value.uuid()));
        }
        Form::Hex => {
            for chunk in bytes.chunks(16) {
                let block = std::array::from_fn(|at| chunk.get(at).copied().unwrap_or(0));
                out.extend_from_slice(&hex::encode(block)[..chunk.len() * 2]);
            }
        }
        Form::Base64 => out.extend_from_slice(Base64Display::new(bytes, &STANDARD).to_string().as_bytes()),
        Form::Int => write_decimal(number, out),
        Form::GuidBytes | Form::MysqlSwap | Form::BsonJava => {
            out.extend(
                form.byte_order().iter().flat_map(|order| hex::encode(order.map(|place| bytes[place]))),
            );
        }
        Form::JavaLongs => {
            write_decimal((number >> 64) as i64, out);
            out.push(b',');
            write_decimal(number as i64, out);
        }
        Form::Shortcode => {
            let places = (0..=number.max(1).ilog2() / 6).rev();
            out.extend(places.map(|place| SHORTCODE_DIGITS[(number >> (place * 6)) as usize & 63]));
        }
    }
    Ok(())
}

fn id_of(kind: &Kind, value: &Value) -> Result<Id> {
    let (id, integer) = (value.uuid(), value.bits.low as u64);
    let object_id = || ObjectId::from_parts((value.bits.low >> 64) as u32, integer);
    Ok(match kind {
        Kind::Ulid => Id::Ulid(Ulid::from(id)),
        Kind::TypeId => {
            Id::TypeId(value.typed.map_or_else(|| TypeId::new("", id), |typed| Ok(typed.with_uuid(id)))?)
        }
        Kind::Ksuid => Id::Ksuid(Ksuid(value.bits)),
        Kind::ObjectId => Id::ObjectId(object_id()),
        Kind::Xid => Id::Xid(object_id().into()),
        Kind::Tsid => Id::Tsid(integer.into()),
        Kind::Snowflake => Id::Integer(integer),
        Kind::Ticket => Id64::try_from(integer)?.into(),
        Kind::Layout(layout) if layout.is_uuid() => layout.decode_uuid(id)?.id(),
        Kind::Layout(layout) => layout.decode(integer)?.id(),
        _ => Id::Uuid(as_version(kind, id)?),
    })
}

fn as_version(kind: &Kind, id: Uuid) -> Result<Uuid> {
    let own = &formats::of(id).name;
    match (kind, formats::version(id)) {
        (Kind::Uuid, _) => Ok(id),
        (Kind::Uuid6, Some(1)) => uuid::v1_to_v6(id),
        (Kind::Uuid1, Some(6)) => uuid::v6_to_v1(id),
        _ if kind.format().is_some_and(|wanted| wanted.name == *own) => Ok(id),
        _ => {
            Err(Error::id(format!("{id} is of the kind {own}, and cannot become {kind} without losing bits"))
                .with_help(
                    "only v1 and v6 turn into each other; the form uuid keeps any 128 bits as they are",
                ))
        }
    }
}
