//! The stamp as printable ASCII: `VERSION.COPY.EPOCH.RUN.SOURCE.PARTITION.OFFSET`, as in `1.L.3.17.0.2.8120`.

use std::str::FromStr;

use crate::model::{Epoch, Sequence, SourceOffset, Stamp, StampKind};

/// Replaces the contents of `buffer`, so that stamping a record allocates nothing.
pub fn encode(stamp: &Stamp, buffer: &mut Vec<u8>) {
    buffer.clear();
    buffer.extend_from_slice(match stamp.kind {
        StampKind::Shadow => b"1.S",
        StampKind::Live => b"1.L",
        StampKind::Replayed => b"1.R",
    });
    for number in [stamp.epoch.0, stamp.run.0, stamp.source.into(), stamp.partition.into(), stamp.offset.0] {
        buffer.push(b'.');
        buffer.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
}

pub fn decode(bytes: &[u8]) -> Option<Stamp> {
    fn number<'a, T: FromStr>(fields: &mut impl Iterator<Item = &'a [u8]>) -> Option<T> {
        std::str::from_utf8(fields.next()?).ok()?.parse().ok()
    }
    let fields = &mut bytes.strip_prefix(b"1.")?.split(|&byte| byte == b'.');
    let stamp = Stamp {
        kind: match fields.next()? {
            b"S" => StampKind::Shadow,
            b"L" => StampKind::Live,
            b"R" => StampKind::Replayed,
            _ => return None,
        },
        epoch: Epoch(number(fields)?),
        run: Sequence(number(fields)?),
        source: number(fields)?,
        partition: number(fields)?,
        offset: SourceOffset(number(fields)?),
    };
    fields.next().is_none().then_some(stamp)
}
