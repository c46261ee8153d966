//! The ways to write a time, each turned into epoch milliseconds.

use jiff::civil::Time;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::Fault;

/// The start of the year 10000. It shows up microseconds taken for milliseconds, and leaves room for arithmetic.
const LIMIT_MS: i64 = 253_402_300_800_000;
const MAX_TEXT_BYTES: usize = 128;

pub fn from_ms(ms: i64) -> Result<i64, Fault> {
    (-LIMIT_MS..LIMIT_MS).contains(&ms).then_some(ms).ok_or(Fault::OutOfRange)
}

/// A fraction is refused, since it most likely means that the unit is seconds.
pub fn from_float(ms: f64) -> Result<i64, Fault> {
    if ms.fract() == 0.0 { from_ms(ms as i64) } else { Err(Fault::NotATime) }
}

/// Digits are epoch milliseconds, since some writers quote 64-bit numbers. Text with no offset is in UTC.
pub fn from_text(text: &[u8]) -> Result<i64, Fault> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Fault::NotATime);
    }
    if let Some(ms) = str::from_utf8(text).ok().and_then(|digits| digits.parse().ok()) {
        return from_ms(ms);
    }
    let pieces = Pieces::parse(text).map_err(|_| Fault::NotATime)?;
    let offset = match pieces.to_numeric_offset() {
        Some(offset) => offset,
        // A zone's name alone would need the rules of that zone.
        None if pieces.time_zone_annotation().is_some() => return Err(Fault::NotATime),
        None => Offset::UTC,
    };
    let local = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
    let nanoseconds = offset.to_timestamp(local).map_err(|_| Fault::OutOfRange)?.as_nanosecond();
    from_ms(nanoseconds.div_euclid(1_000_000) as i64)
}
