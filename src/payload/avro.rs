//! Finds the time in an Avro datum by stepping over what comes before it. Nothing is built, so no length in the datum
//! can claim memory, and what follows the field is not read.

use super::layout::{Layout, Type, TypeId, Unit};
use super::pointer::Step;
use super::{Fault, time};

const MAX_DEPTH: usize = 256;
/// Nulls and empty records take no bytes, so a datum's length does not by itself bound the values in it.
const SPARE_VISITS: usize = 100_000;
const VISITS_PER_BYTE: usize = 16;
const MS_PER_DAY: i64 = 86_400_000;

pub fn find(layout: &Layout, datum: &[u8], steps: &[Step]) -> Result<i64, Fault> {
    let visits_left = datum.len().saturating_mul(VISITS_PER_BYTE).saturating_add(SPARE_VISITS);
    let mut cursor = Cursor::new(layout, datum, visits_left);
    let field = steps.iter().try_fold(layout.root, |outer, step| cursor.enter(outer, step))?;
    cursor.time(field)
}

pub struct Cursor<'a> {
    layout: &'a Layout,
    rest: &'a [u8],
    visits_left: usize,
}

impl<'a> Cursor<'a> {
    /// It gives up after visiting this many values.
    pub fn new(layout: &'a Layout, datum: &'a [u8], visits: usize) -> Self {
        Cursor { layout, rest: datum, visits_left: visits }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// Moves to the part of a value that `step` names, and gives that part's type.
    fn enter(&mut self, outer: TypeId, step: &Step) -> Result<TypeId, Fault> {
        let inner = match *self.visit(outer)? {
            Type::Record(ref fields) => {
                let place = fields.iter().position(|(name, _)| *name == step.name).ok_or(Fault::Missing)?;
                fields[..place].iter().try_for_each(|&(_, earlier)| self.skip(earlier, 0))?;
                Some(fields[place].1)
            }
            Type::Array(item) => self.seek(item, 0, |_, index| Ok(step.index == Some(index)))?.then_some(item),
            Type::Map(value) => {
                self.seek(value, 0, |cursor, _| Ok(cursor.bytes()? == step.name.as_bytes()))?.then_some(value)
            }
            _ => None,
        };
        inner.ok_or(Fault::Missing)
    }

    fn time(&mut self, field: TypeId) -> Result<i64, Fault> {
        match self.visit(field)? {
            Type::Number(Unit::Days) => time::from_ms(self.long()?.saturating_mul(MS_PER_DAY)),
            Type::Number(Unit::Milliseconds) => time::from_ms(self.long()?),
            Type::Number(Unit::Microseconds) => time::from_ms(self.long()?.div_euclid(1000)),
            Type::Number(Unit::Nanoseconds) => time::from_ms(self.long()?.div_euclid(1_000_000)),
            Type::Double => time::from_float(f64::from_le_bytes(*self.rest.first_chunk().ok_or(Fault::Damaged)?)),
            Type::Text => time::from_text(self.bytes()?),
            Type::Null => Err(Fault::Null),
            _ => Err(Fault::NotATime),
        }
    }

    fn skip(&mut self, id: TypeId, depth: usize) -> Result<(), Fault> {
        if depth > MAX_DEPTH {
            return Err(Fault::Intricate);
        }
        match *self.visit(id)? {
            Type::Null | Type::Union(_) => Ok(()),
            Type::Number(_) | Type::Enum(_) => self.long().map(drop),
            Type::Boolean => self.take(1).map(drop),
            Type::Float => self.take(4).map(drop),
            Type::Double => self.take(8).map(drop),
            Type::Fixed(size) => self.take(size).map(drop),
            Type::Text | Type::Bytes => self.bytes().map(drop),
            Type::Array(item) => self.seek(item, depth + 1, |_, _| Ok(false)).map(drop),
            Type::Map(value) => self.seek(value, depth + 1, |cursor, _| cursor.bytes().map(|_| false)).map(drop),
            Type::Record(ref fields) => fields.iter().try_for_each(|&(_, field)| self.skip(field, depth + 1)),
        }
    }

    /// The type of the value that starts here. For a union that is the branch written, so it never gives a union.
    pub fn visit(&mut self, mut id: TypeId) -> Result<&'a Type, Fault> {
        self.visits_left = self.visits_left.checked_sub(1).ok_or(Fault::Intricate)?;
        while let Type::Union(branches) = self.layout.get(id) {
            id = *branches.get(self.size()?).ok_or(Fault::Damaged)?;
        }
        Ok(self.layout.get(id))
    }

    /// Goes through an array or a map until an item is `wanted`, and says whether one was. `wanted` gets the item's
    /// index, and must read its key if it has one.
    fn seek(
        &mut self,
        item: TypeId,
        depth: usize,
        wanted: impl Fn(&mut Self, u64) -> Result<bool, Fault>,
    ) -> Result<bool, Fault> {
        let mut index = 0;
        while let count @ 1.. = self.block()? {
            for _ in 0..count {
                if wanted(self, index)? {
                    return Ok(true);
                }
                self.skip(item, depth)?;
                index += 1;
            }
        }
        Ok(false)
    }

    /// The number of items in the next block of an array or a map. The last has none.
    pub fn block(&mut self) -> Result<u64, Fault> {
        let count = self.long()?;
        // A block with a negative count also gives its size in bytes.
        if count < 0 {
            self.size()?;
        }
        Ok(count.unsigned_abs())
    }

    /// Zig-zag, seven bits to a byte.
    pub fn long(&mut self) -> Result<i64, Fault> {
        let mut bits = 0u64;
        for shift in (0..64).step_by(7) {
            let byte = *self.rest.split_off_first().ok_or(Fault::Damaged)?;
            bits |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok((bits >> 1) as i64 ^ -((bits & 1) as i64));
            }
        }
        Err(Fault::Damaged)
    }

    pub fn size(&mut self) -> Result<usize, Fault> {
        self.long()?.try_into().map_err(|_| Fault::Damaged)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], Fault> {
        let size = self.size()?;
        self.take(size)
    }

    pub fn take(&mut self, size: usize) -> Result<&'a [u8], Fault> {
        self.rest.split_off(..size).ok_or(Fault::Damaged)
    }
}
