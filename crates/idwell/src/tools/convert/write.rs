//! From a value to its text in a form that has room for it.

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;

use super::Form;
use super::read::SHORTCODE_DIGITS;
use super::value::Value;
use crate::base::bits::WIDEST;
use crate::base::codec::{hex, write_decimal};
use crate::formats::common::format::{Family, Format};
use crate::formats::uuid::{self, fields, versions};
use crate::{Error, Id, Kind, Result, Uuid};

/// Appends nothing if it fails. The value's size is the form's, or none.
pub(super) fn write(form: &Form, value: &Value, out: &mut Vec<u8>) -> Result<()> {
    let (number, padded) = (value.bits.low, value.bits.to_bytes());
    if value.size.is_none()
        && let Some(size @ ..16) = form.size()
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
                form.byte_order()
                    .iter()
                    .flat_map(|order| hex::encode(order.places.map(|place| bytes[place]))),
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
    let kind = kind.resolve()?;
    if matches!(kind.format.family, Family::UuidVersion) {
        return as_version(kind.format, value.uuid()).map(Id::Uuid);
    }
    let id = kind.format.id(value.bits).with_prefix_of(value.typed.as_ref());
    if kind.admits(&id) { Ok(id) } else { Err(kind.refusal(&id)) }
}

fn as_version(format: &Format, id: Uuid) -> Result<Uuid> {
    let (own, kind) = (&fields::of(id).name, format.name);
    match (&format.kind, fields::version(id)) {
        (Some(Kind::Uuid6), Some(1)) => uuid::v1_to_v6(id),
        (Some(Kind::Uuid1), Some(6)) => uuid::v6_to_v1(id),
        _ if versions::is_of(format, id) => Ok(id),
        _ => {
            Err(Error::id(format!("{id} is of the kind {own}, and cannot become {kind} without losing bits"))
                .with_help(
                    "only v1 and v6 turn into each other; the form uuid keeps any 128 bits as they are",
                ))
        }
    }
}
