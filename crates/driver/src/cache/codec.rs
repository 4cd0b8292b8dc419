//! Values as bytes that mean the same in any module.
//!
//! A handle of the module is written as a position in a table of [digests](super::digests), which starts the bytes.
//! So the same bytes serve to recognise a value, by their own digest, and to make it again.

use std::sync::Arc;

use midge_ir::{Module, PackedOption, ReservedValue};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Digest;
use super::digests::{Digests, Handle};

pub(crate) trait Codec: Sized {
    fn write(&self, writer: &mut Writer);

    /// The value, unless the bytes mention something that this module lacks.
    fn read(reader: &mut Reader) -> Option<Self>;
}

pub(crate) struct Writer<'a> {
    pub digests: &'a Digests<'a>,
    pub bytes: Vec<u8>,
    table: Vec<(Handle, Digest)>,
    positions: FxHashMap<Handle, u64>,
    /// While the digests are being made: the globals and listed nodes that are mentioned, which have no digests yet.
    pub edges: Option<Vec<Handle>>,
    /// Whether reading will give back all that was written.
    pub is_faithful: bool,
}

impl<'a> Writer<'a> {
    pub fn new(digests: &'a Digests<'a>) -> Self {
        let (bytes, table, positions) = Default::default();
        Self { digests, bytes, table, positions, edges: None, is_faithful: true }
    }

    pub fn module(&self) -> &'a Module {
        self.digests.module
    }

    #[inline]
    pub fn put(&mut self, value: &impl Codec) -> &mut Self {
        value.write(self);
        self
    }

    pub fn put_all<'v, T: Codec + 'v>(
        &mut self,
        items: impl IntoIterator<Item = &'v T, IntoIter: ExactSizeIterator>,
    ) -> &mut Self {
        let items = items.into_iter();
        self.number(items.len() as u64);
        items.fold(self, |writer, item| writer.put(item))
    }

    /// Seven bits at a time, the lowest first.
    #[inline]
    pub fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    pub fn text(&mut self, text: &[u8]) -> &mut Self {
        self.number(text.len() as u64);
        self.bytes.extend_from_slice(text);
        self
    }

    pub fn handle(&mut self, handle: Handle) {
        match &mut self.edges {
            Some(edges) if handle.is_listed() => {
                edges.push(handle);
                // No definition starts with this.
                self.bytes.push(u8::MAX);
            }
            Some(_) if handle.may_mention_listed() => handle.define(self),
            _ => {
                let position = *self.positions.entry(handle).or_insert_with(|| {
                    self.table.push((handle, self.digests.digest(handle)));
                    self.table.len() as u64 - 1
                });
                self.number(position);
            }
        }
    }

    /// The handles that have been mentioned, in the order of the table.
    pub fn handles(&self) -> Vec<Handle> {
        self.table.iter().map(|&(handle, _)| handle).collect()
    }

    /// Takes all that has been written, after its table.
    pub fn finish(&mut self) -> Vec<u8> {
        let mut all = Vec::with_capacity(4 + self.table.len() * size_of::<Digest>() + self.bytes.len());
        all.extend((self.table.len() as u32).to_le_bytes());
        self.table.drain(..).for_each(|(_, digest)| all.extend(digest.to_le_bytes()));
        all.append(&mut self.bytes);
        self.positions.clear();
        all
    }
}

pub(crate) struct Reader<'a> {
    pub module: &'a Module,
    pub table: Vec<Handle>,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    /// A reader of what [`Writer::finish`] gave.
    pub fn new(digests: &Digests<'a>, bytes: &'a [u8]) -> Option<Self> {
        let (count, rest) = bytes.split_first_chunk()?;
        let (table, rest) =
            rest.split_at_checked(u32::from_le_bytes(*count) as usize * size_of::<Digest>())?;
        let table = table.as_chunks().0.iter().map(|&digest| digests.find(Digest::from_le_bytes(digest)));
        Some(Self { module: digests.module, table: table.collect::<Option<_>>()?, rest })
    }

    #[inline]
    pub fn get<T: Codec>(&mut self) -> Option<T> {
        T::read(self)
    }

    pub fn get_all<T: Codec, All: FromIterator<T>>(&mut self) -> Option<All> {
        (0..self.number()?).map(|_| self.get()).collect()
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        let (number, rest) = match *self.rest {
            [low @ ..0x80, ref rest @ ..] => (low.into(), rest),
            [low, high @ ..0x80, ref rest @ ..] => (u64::from(high) << 7 | u64::from(low & 0x7f), rest),
            _ => return self.long_number(),
        };
        self.rest = rest;
        Some(number)
    }

    fn long_number(&mut self) -> Option<u64> {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = *self.rest.split_off_first()?;
            number |= u64::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
    }

    pub fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.number()? as usize;
        self.rest.split_off(..length)
    }

    pub fn handle(&mut self) -> Option<Handle> {
        let position = self.number()? as usize;
        self.table.get(position).copied()
    }
}

/// Implements [`Codec`] by an expression for each direction.
macro_rules! codec {
    ($([$($generics:tt)*])? for $ty:ty, |$value:pat_param, $writer:pat_param| $write:expr, |$reader:pat_param| $read:expr) => {
        impl$(<$($generics)*>)? $crate::cache::codec::Codec for $ty {
            #[inline]
            fn write(&self, $writer: &mut $crate::cache::codec::Writer) {
                let $value = self;
                _ = $write;
            }

            #[inline]
            fn read($reader: &mut $crate::cache::codec::Reader) -> Option<Self> {
                $read
            }
        }
    };
}

/// Implements [`Codec`] for structs. A field that is not listed is an error, so none can be forgotten.
macro_rules! structs {
    ($($ty:ty { $($field:ident),* })*) => {$(
        codec!(for $ty, |Self { $($field),* }, writer| writer$(.put($field))*, |reader| Some(Self { $($field: reader.get()?),* }));
    )*};
}

/// The same for enums.
macro_rules! enums {
    ($($ty:ty { $($variant:ident $({ $($field:ident),* })? $(($($item:ident),*))?),* $(,)? })*) => {$(
        const _: () = {
            #[derive(Clone, Copy)]
            enum Tag { $($variant),* }
            codec!(
                for $ty,
                |value, writer| match value {
                    $(Self::$variant $({ $($field),* })? $(($($item),*))? => {
                        writer.put(&(Tag::$variant as u8))$($(.put($field))*)?$($(.put($item))*)?
                    })*
                },
                |reader| Some(match *[$(Tag::$variant),*].get(reader.number()? as usize)? {
                    $(Tag::$variant => {
                        $($(let $item = reader.get()?;)*)?
                        Self::$variant $({ $($field: reader.get()?),* })? $(($($item),*))?
                    })*
                })
            );
        };
    )*};
}

macro_rules! numbers {
    ($($ty:ty as $bits:ty),*) => {$(
        codec!(for $ty, |&number, writer| writer.number(number as $bits as u64), |reader| Some(reader.number()? as Self));
    )*};
}

numbers!(u8 as u8, u16 as u16, u32 as u32, u64 as u64, usize as u64, i32 as u32, i64 as u64);

codec!(for bool, |&truth, writer| writer.number(truth.into()), |reader| Some(reader.number()? == 1));
codec!(for u128, |number, writer| writer.text(&number.to_le_bytes()), |reader| Some(Self::from_le_bytes(reader.text()?.try_into().ok()?)));
codec!([A: Codec, B: Codec] for (A, B), |(a, b), writer| writer.put(a).put(b), |reader| Some((reader.get()?, reader.get()?)));
codec!([T: Codec] for [T; 3], |[a, b, c], writer| writer.put(a).put(b).put(c), |reader| Some([reader.get()?, reader.get()?, reader.get()?]));
codec!(
    [T: Codec] for Option<T>,
    |option, writer| option.iter().fold(writer.put(&option.is_some()), |writer, value| writer.put(value)),
    |reader| if reader.get()? { reader.get().map(Some) } else { Some(None) }
);
codec!([T: Codec + ReservedValue + Copy] for PackedOption<T>, |option, writer| writer.put(&option.expand()), |reader| reader.get::<Option<T>>().map(Self::from));
codec!([T: Codec] for Box<T>, |value, writer| writer.put(&**value), |reader| reader.get().map(Self::new));
codec!([T: Codec] for Arc<T>, |value, writer| writer.put(&**value), |reader| reader.get().map(Self::new));
codec!([T: Codec] for Vec<T>, |items, writer| writer.put_all(items), |reader| reader.get_all());
codec!([T: Codec] for Box<[T]>, |items, writer| writer.put_all(&**items), |reader| reader.get_all());
codec!([T: Codec] for Arc<[T]>, |items, writer| writer.put_all(&**items), |reader| reader.get_all());
codec!([T: Codec, const N: usize] for SmallVec<[T; N]>, |items, writer| writer.put_all(items), |reader| reader.get_all());
