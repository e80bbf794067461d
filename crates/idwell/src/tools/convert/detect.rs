//! Which forms a text could be in, when nobody has said.

use super::Form;
use super::read::{SHORTCODE_LENGTH, hex_digits, is_base64_uuid, read};
use crate::base::text::quoted;
use crate::formats::integer;
use crate::tools::inspect::Leniency;
use crate::tools::inspect::detect::of_length;
use crate::tools::inspect::unwrap::Label;
use crate::{Error, Id, Inspector, Kind, Result, inspect};

/// What can be said of a text's form.
pub(super) enum Found {
    One(Form),
    /// Why the text alone does not settle it, and each form that would, with when it is the right one.
    Unsettled(&'static str, Vec<(Form, &'static str)>),
}

pub(super) fn detect(text: &str, label: Option<Label>, target: &Form) -> Result<Found> {
    let one = |kind: Kind| Ok(Found::One(kind.into()));
    let digits = hex_digits(text);
    let is_hex = digits.bytes().all(|c| c.is_ascii_hexdigit());
    let is_decimal = !text.is_empty() && text.bytes().all(|c| c.is_ascii_digit());
    match label {
        Some(Label::UuidBytes) if is_base64_uuid(text) => Ok(Found::One(Form::Base64)),
        Some(label) => one(label.format().kind()),
        None if is_hex && digits.len() == 32 => {
            let mut choices = byte_orders(Form::Hex);
            choices.extend(is_decimal.then_some((Form::Int, "a decimal number")));
            Ok(Found::Unsettled("32 hex digits do not show their byte order", choices))
        }
        None if is_base64_uuid(text) => {
            Ok(Found::Unsettled("base64 does not show its byte order", byte_orders(Form::Base64)))
        }
        None if is_decimal => Ok(decimal(text, target)),
        None if text.len() == 36 && text.matches('-').count() == 4 => one(Kind::Uuid),
        // Under the RFC's variant the second half is negative, which tells it from a number with a comma.
        None if text.split_once(',').is_some_and(|(_, lsb)| lsb.trim_start().starts_with('-')) => {
            Ok(Found::One(Form::JavaLongs))
        }
        None if is_shortcode(text, target) => Ok(Found::One(Form::Shortcode)),
        None => {
            let readings = Inspector::new().leniency(Leniency::Bare).read(text)?;
            kind_of(readings[0].id())
                .map_or_else(|| Err(Error::id(format!("{} is in no known form", quoted(text)))), one)
        }
    }
}

fn byte_orders(plain: Form) -> Vec<(Form, &'static str)> {
    let others = [Form::GuidBytes, Form::MysqlSwap, Form::BsonJava];
    let others = others.into_iter().filter_map(|form| form.byte_order().map(|order| (form, order.used_by)));
    std::iter::once((plain, "the RFC's order")).chain(others).collect()
}

fn decimal(text: &str, target: &Form) -> Found {
    let number = (Form::Int, "a decimal number");
    let rival = of_length(text.len()).find_map(|(format, alone)| match alone.since {
        None => (format.parse)(text).ok().and_then(kind_of),
        // A format that nearly any digits spell is a rival only if its time is plausible.
        Some(_) => inspect(text).iter().find_map(|reading| kind_of(reading.id())),
    });
    match rival {
        Some(kind) => Found::Unsettled("its digits spell two IDs", vec![number, (kind.into(), "its text")]),
        None if text.len() == 40 => {
            Found::Unsettled("it has the length of 20 bytes in hex", vec![number, (Form::Hex, "bytes")])
        }
        None if matches!(target, Form::Hex | Form::Base64) && integer::parse(text).is_ok() => {
            Found::Unsettled(
                "a number does not show how many bytes it fills",
                vec![(Kind::Snowflake.into(), "8 bytes"), (Form::Int, "16 bytes")],
            )
        }
        None => Found::One(Form::Int),
    }
}

/// Many words spell a shortcode, so one is looked for only where its number is wanted.
fn is_shortcode(text: &str, target: &Form) -> bool {
    let is_wanted =
        matches!(target, Form::Int | Form::Shortcode | Form::Kind(Kind::Snowflake | Kind::Layout(_)));
    is_wanted && text.len() == SHORTCODE_LENGTH && read(&Form::Shortcode, text).is_ok()
}

/// The kind whose text `id` was read from. A ULID and a TypeID with the same characters have the same value.
fn kind_of(id: Id) -> Option<Kind> {
    let format = id.format();
    (format.bytes.is_some() && !format.is_decimal()).then(|| format.kind())
}
