//! The numbers after a PLY header, as text or as bytes.

use super::header::Kind;
use crate::formats::scene::words::{self, Words};
use crate::{Result, bail, ensure};

pub(super) trait Values {
    /// The next value, which may be the `first` of its row.
    fn next(&mut self, kind: Kind, first: bool) -> Result<f64>;

    fn end_row(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Values for Words<'_> {
    #[inline]
    fn next(&mut self, kind: Kind, first: bool) -> Result<f64> {
        let Some(word) = (if first { self.any_word() } else { self.word() }) else {
            bail!("there are fewer values than the header declares; is the file cut short?");
        };
        match kind {
            Kind::F32 | Kind::F64 => words::number(word),
            _ => word.parse::<i32>().map(f64::from).or_else(|_| words::number(word)),
        }
    }

    #[inline]
    fn end_row(&mut self) -> Result<()> {
        ensure!(self.word().is_none(), "there are more values than the header declares");
        Ok(())
    }
}

pub(super) struct Bytes<'a, const BIG_ENDIAN: bool>(pub &'a [u8]);

impl<const BIG_ENDIAN: bool> Bytes<'_, BIG_ENDIAN> {
    /// The next `N` bytes, the lowest first.
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let Some((&(mut bytes), rest)) = self.0.split_first_chunk::<N>() else {
            bail!("the file is cut short");
        };
        self.0 = rest;
        if BIG_ENDIAN {
            bytes.reverse();
        }
        Ok(bytes)
    }
}

impl<const BIG_ENDIAN: bool> Values for Bytes<'_, BIG_ENDIAN> {
    #[inline(always)]
    fn next(&mut self, kind: Kind, _: bool) -> Result<f64> {
        Ok(match kind {
            Kind::I8 => i8::from_le_bytes(self.take()?).into(),
            Kind::U8 => u8::from_le_bytes(self.take()?).into(),
            Kind::I16 => i16::from_le_bytes(self.take()?).into(),
            Kind::U16 => u16::from_le_bytes(self.take()?).into(),
            Kind::I32 => i32::from_le_bytes(self.take()?).into(),
            Kind::U32 => u32::from_le_bytes(self.take()?).into(),
            Kind::I64 => i64::from_le_bytes(self.take()?) as f64,
            Kind::U64 => u64::from_le_bytes(self.take()?) as f64,
            Kind::F32 => f32::from_le_bytes(self.take()?).into(),
            Kind::F64 => f64::from_le_bytes(self.take()?),
        })
    }
}
