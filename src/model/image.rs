//! Images as planes of named channels, placed in a frame.

use half::{f16, slice::HalfFloatSliceExt};
use std::{borrow::Cow, fmt, ops::Range};

/// A rectangle of pixels. Rows count downwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Window {
    /// The first column.
    pub x: i32,
    /// The first row.
    pub y: i32,
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

impl Window {
    /// The number of pixels.
    pub fn area(&self) -> usize {
        self.width * self.height
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}×{}", self.width, self.height)?;
        if (self.x, self.y) != (0, 0) {
            write!(f, " at {},{}", self.x, self.y)?;
        }
        Ok(())
    }
}

/// Where an image's pixels lie in its frame.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Windows {
    /// The pixels that are stored.
    pub data: Window,
    /// The frame that the camera spans.
    pub display: Window,
    /// A pixel's width over its height.
    pub pixel_aspect: f32,
}

impl Windows {
    /// A whole frame of square pixels.
    pub fn whole(width: usize, height: usize) -> Self {
        let window = Window { x: 0, y: 0, width, height };
        Self { data: window, display: window, pixel_aspect: 1.0 }
    }
}

/// One channel's values, row by row from the top, in the type that the file holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Samples {
    /// Half floats.
    F16(Vec<f16>),
    /// Floats.
    F32(Vec<f32>),
    /// Unsigned integers.
    U32(Vec<u32>),
}

impl Samples {
    /// The number of values.
    pub fn len(&self) -> usize {
        self.bytes().len() / self.sample_size()
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.bytes().is_empty()
    }

    /// The bytes in one value.
    pub fn sample_size(&self) -> usize {
        if matches!(self, Self::F16(_)) { 2 } else { 4 }
    }

    /// One value as a float.
    pub fn get(&self, index: usize) -> f32 {
        match self {
            Self::F16(values) => values[index].to_f32(),
            Self::F32(values) => values[index],
            Self::U32(values) => values[index] as f32,
        }
    }

    /// A run of values as floats.
    pub fn floats(&self, range: Range<usize>) -> Cow<'_, [f32]> {
        match self {
            Self::F16(values) => values[range].to_f32_vec().into(),
            Self::F32(values) => values[range].into(),
            Self::U32(values) => values[range].iter().map(|&value| value as f32).collect(),
        }
    }

    /// The values in native byte order.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::F16(values) => bytemuck::cast_slice(values),
            Self::F32(values) => bytemuck::cast_slice(values),
            Self::U32(values) => bytemuck::cast_slice(values),
        }
    }

    /// The values in native byte order, to change.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::F16(values) => bytemuck::cast_slice_mut(values),
            Self::F32(values) => bytemuck::cast_slice_mut(values),
            Self::U32(values) => bytemuck::cast_slice_mut(values),
        }
    }
}

/// A named plane of an [`Image`].
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    /// The name, such as `R` or `N.X`.
    pub name: String,
    /// One value for each pixel of the data window.
    pub samples: Samples,
}

/// Channels that share their windows.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// Where the pixels lie.
    pub windows: Windows,
    /// The planes, in any order.
    pub channels: Vec<Channel>,
}

impl Image {
    /// An image of these names and planes.
    pub fn new<'a>(windows: Windows, planes: impl IntoIterator<Item = (&'a str, Samples)>) -> Self {
        let channel = |(name, samples): (&str, _)| Channel { name: name.to_owned(), samples };
        Self { windows, channels: planes.into_iter().map(channel).collect() }
    }

    /// The plane with this name.
    pub fn channel(&self, name: &str) -> Option<&Samples> {
        self.channels.iter().find(|channel| channel.name == name).map(|channel| &channel.samples)
    }
}
