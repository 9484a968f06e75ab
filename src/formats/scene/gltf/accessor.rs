//! Typed arrays: interleaved, quantised or sparse.

use super::buffers::Buffers;
use super::document::{self, entry};
use crate::formats::scene::at;
use crate::{Result, bail, ensure};
use bytemuck::pod_read_unaligned as load;

/// Elements of `N` numbers at a fixed distance from each other.
struct Run<'a, const N: usize> {
    bytes: &'a [u8],
    stride: usize,
    read: fn(&[u8]) -> [f64; N],
    /// The integer that stands for 1.
    unit: f64,
}

fn read<T: bytemuck::Pod + Into<f64>, const N: usize>(bytes: &[u8]) -> [f64; N] {
    let size = size_of::<T>();
    let bytes = &bytes[..size * N];
    std::array::from_fn(|i| load::<T>(&bytes[i * size..][..size]).into())
}

impl<'a, const N: usize> Run<'a, N> {
    fn new(
        (bytes, stride): (&'a [u8], Option<usize>),
        offset: usize,
        component_type: u32,
        count: usize,
    ) -> Result<Self> {
        let (read, size, unit): (fn(&[u8]) -> _, usize, f64) = match component_type {
            5120 => (read::<i8, N>, 1, i8::MAX.into()),
            5121 => (read::<u8, N>, 1, u8::MAX.into()),
            5122 => (read::<i16, N>, 2, i16::MAX.into()),
            5123 => (read::<u16, N>, 2, u16::MAX.into()),
            5125 => (read::<u32, N>, 4, u32::MAX.into()),
            5126 => (read::<f32, N>, 4, 1.0),
            _ => bail!("{component_type} is not a glTF component type"),
        };
        let stride = stride.filter(|&stride| stride > 0).unwrap_or(size * N);
        ensure!(stride >= size * N, "a stride of {stride} bytes is shorter than its elements");
        let bytes = bytes.get(offset..).unwrap_or_default();
        let room = bytes.len().checked_sub(size * N).map_or(0, |rest| rest / stride + 1);
        ensure!(count <= room, "it promises {count} elements, but its view has room for {room}");
        Ok(Self { bytes, stride, read, unit })
    }

    #[inline]
    fn get(&self, index: usize, normalized: bool) -> [f64; N] {
        let raw = (self.read)(&self.bytes[index * self.stride..]);
        if normalized && self.unit > 1.0 { raw.map(|x| (x / self.unit).max(-1.0)) } else { raw }
    }
}

/// An accessor whose elements are known to lie within the file.
pub(super) struct Accessor<'a, const N: usize> {
    pub count: usize,
    normalized: bool,
    /// Without one, elements are zero.
    dense: Option<Run<'a, N>>,
    /// The elements that are replaced, in rising order, and their values.
    sparse: Option<(Vec<usize>, Run<'a, N>)>,
}

impl<'a, const N: usize> Accessor<'a, N> {
    pub fn open(buffers: &'a Buffers, index: usize) -> Result<Self> {
        let accessor = entry(&buffers.document.accessors, "accessors", index)?;
        Self::new(buffers, accessor).map_err(at(format_args!("accessors[{index}]")))
    }

    fn new(buffers: &'a Buffers, accessor: &document::Accessor) -> Result<Self> {
        let document::Accessor { count, component_type, normalized, .. } = *accessor;
        let shape = match N {
            1 => "SCALAR",
            3 => "VEC3",
            4 => "VEC4",
            _ => "MAT4",
        };
        ensure!(accessor.shape == shape, "it holds {}, where {shape} is needed", accessor.shape);
        let dense =
            |view| Run::new(buffers.view(view)?, accessor.byte_offset, component_type, count);
        let sparse = |sparse: &document::Sparse| {
            let document::Sparse { count: replaced, indices, values } = sparse;
            buffers.spend(*replaced)?;
            let view = buffers.view(indices.buffer_view)?;
            let run = Run::<1>::new(view, indices.byte_offset, indices.component_type, *replaced)?;
            let indices: Vec<_> = (0..*replaced).map(|i| run.get(i, false)[0] as usize).collect();
            ensure!(
                indices.is_sorted() && indices.last().is_none_or(|&last| last < count),
                "its sparse indices must rise, and stay below {count}"
            );
            let view = buffers.view(values.buffer_view)?;
            Ok((indices, Run::new(view, values.byte_offset, component_type, *replaced)?))
        };
        let dense = accessor.buffer_view.map(dense).transpose()?;
        Ok(Self {
            count,
            normalized,
            dense,
            sparse: accessor.sparse.as_ref().map(sparse).transpose()?,
        })
    }

    /// Whether the file gives no element a value.
    pub fn is_blank(&self) -> bool {
        self.dense.is_none() && self.sparse.is_none()
    }

    #[inline]
    pub fn get(&self, index: usize) -> [f64; N] {
        if let Some((indices, values)) = &self.sparse
            && let Ok(slot) = indices.binary_search(&index)
        {
            return values.get(slot, self.normalized);
        }
        self.dense.as_ref().map_or([0.0; N], |run| run.get(index, self.normalized))
    }

    /// Every element of the accessor at `index`, converted.
    pub fn all<T>(
        buffers: &'a Buffers,
        index: usize,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>> {
        let accessor = Self::open(buffers, index)?;
        buffers.spend(accessor.count).map_err(at(format_args!("accessors[{index}]")))?;
        Ok(Vec::from_fn(accessor.count, |element| convert(accessor.get(element))))
    }
}
