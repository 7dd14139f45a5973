//! Moves values between host layout and device layout, by their shapes.
//!
//! Every function here needs its host pointers to be valid for their shape, and its device bytes
//! to have the shape's device size. Pointers are left alone: the mapper fills them in.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::number::Primitive;
use super::shape::{Form, Shape};
use crate::device::Allocation;
use crate::error::Result;
use crate::ir::{LangItem, Record, Step};

/// Device bytes on the host. Padding may be uninitialised.
pub type Image = Vec<MaybeUninit<u8>>;

pub fn blank_image(bytes: usize) -> Image {
    vec![MaybeUninit::new(0); bytes]
}

/// Consecutive host elements.
#[derive(Clone, Copy, PartialEq)]
pub struct Segment {
    pub data: *mut u8,
    pub len: usize,
}

impl Segment {
    pub fn part(self, cell: &Shape, range: Range<usize>) -> Segment {
        Segment { data: self.data.wrapping_add(range.start * cell.host_size), len: range.len() }
    }

    /// Whether a host address lies in one of its elements.
    #[inline]
    pub fn contains(self, cell: &Shape, address: *const u8) -> bool {
        address.addr().wrapping_sub(self.data.addr()) < self.len * cell.host_size
    }
}

/// Host segments that lie one after another on the device.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub shape: &'static Shape,
    pub segments: &'a [Segment],
}

impl Cells<'_> {
    pub fn device_bytes(&self) -> usize {
        self.segments.iter().map(|segment| segment.len).sum::<usize>() * self.shape.ty.size
    }

    /// Visits runs of elements: their host address, device offset and count.
    fn each(&self, mut visit: impl FnMut(*mut u8, usize, usize)) {
        let mut offset = 0;
        for segment in self.segments {
            visit(segment.data, offset, segment.len);
            offset += segment.len * self.shape.ty.size;
        }
    }

    pub unsafe fn encode(&self) -> Image {
        let mut image = blank_image(self.device_bytes());
        let bytes = image.as_mut_ptr().cast::<u8>();
        // SAFETY: the image has room for every segment.
        self.each(|host, offset, len| unsafe {
            encode_run(self.shape, host, bytes.add(offset), len)
        });
        image
    }

    pub unsafe fn decode(&self, image: &[MaybeUninit<u8>]) {
        assert_eq!(image.len(), self.device_bytes());
        let bytes = image.as_ptr().cast::<u8>();
        // SAFETY: the image holds every segment.
        self.each(|host, offset, len| unsafe {
            decode_run(self.shape, bytes.add(offset), host, len)
        });
    }

    /// Sets every element to what zeroed device bytes stand for.
    pub unsafe fn zero(&self) {
        let zeros = blank_image(self.shape.ty.size);
        // SAFETY: each run is the caller's elements.
        self.each(|host, _, len| unsafe {
            if self.shape.mirrored {
                return host.write_bytes(0, len * self.shape.host_size);
            }
            (0..len).for_each(|i| {
                decode(self.shape, zeros.as_ptr().cast(), host.add(i * self.shape.host_size))
            });
        });
    }

    pub unsafe fn upload(&self, to: &Allocation, offset: usize) -> Result<()> {
        // SAFETY: the source is the caller's elements, or an image of them.
        unsafe {
            match self.segments {
                [only] if self.shape.mirrored => to.upload(offset, only.data, self.device_bytes()),
                _ => to.upload(offset, self.encode().as_ptr().cast(), self.device_bytes()),
            }
        }
    }

    /// As [`upload`](Self::upload), for cells whose `Atomic`s other threads may be writing.
    pub unsafe fn upload_shared(&self, to: &Allocation) -> Result<()> {
        // SAFETY: the source is the caller's elements, and encoding loads each `Atomic` atomically.
        unsafe {
            match self.shape.is_interior {
                true => to.upload(0, self.encode().as_ptr().cast(), self.device_bytes()),
                false => self.upload(to, 0),
            }
        }
    }

    pub unsafe fn download(&self, from: &Allocation, offset: usize) -> Result<()> {
        // SAFETY: the target is the caller's elements, or an image of their size.
        unsafe {
            if let ([only], true) = (self.segments, self.shape.mirrored) {
                return from.download(offset, only.data, self.device_bytes());
            }
            let mut image = blank_image(self.device_bytes());
            from.download(offset, image.as_mut_ptr().cast(), image.len())?;
            self.decode(&image);
        }
        Ok(())
    }
}

unsafe fn encode_run(shape: &Shape, host: *const u8, device: *mut u8, len: usize) {
    // SAFETY: both sides hold `len` elements.
    unsafe {
        if shape.mirrored && !shape.is_interior {
            return device.copy_from_nonoverlapping(host, len * shape.host_size);
        }
        (0..len).for_each(|i| {
            encode(shape, host.add(i * shape.host_size), device.add(i * shape.ty.size))
        });
    }
}

unsafe fn decode_run(shape: &Shape, device: *const u8, host: *mut u8, len: usize) {
    // SAFETY: both sides hold `len` elements.
    unsafe {
        if shape.mirrored {
            return host.copy_from_nonoverlapping(device, len * shape.host_size);
        }
        (0..len).for_each(|i| {
            decode(shape, device.add(i * shape.ty.size), host.add(i * shape.host_size))
        });
    }
}

fn record(shape: &Shape) -> &'static Record {
    shape.ty.record().expect("structs and enums are records")
}

/// Visits the fields that a struct or enum has now, with their device number, shape and host
/// address. Returns an enum's variant.
///
/// # Safety
/// `host` is a value of this shape.
pub unsafe fn each_field(
    shape: &Shape,
    host: *const u8,
    visit: impl FnMut(usize, &'static Shape, *mut u8),
) -> Option<usize> {
    // SAFETY: `host` is a value of this shape.
    unsafe { some_fields(shape, host, 0..usize::MAX, visit) }
}

/// As [`each_field`], for the fields with these numbers.
#[inline(always)]
unsafe fn some_fields(
    shape: &Shape,
    host: *const u8,
    numbers: Range<usize>,
    mut visit: impl FnMut(usize, &'static Shape, *mut u8),
) -> Option<usize> {
    match &shape.form {
        Form::Fields(fields) => {
            let wanted = fields.get(numbers.start..numbers.end.min(fields.len()));
            for (number, &(offset, field)) in numbers.zip(wanted.unwrap_or_default()) {
                visit(number, field, host.wrapping_add(offset).cast_mut());
            }
            None
        }
        Form::Enum { fields, inspect, .. } => {
            let (mut few, mut many) = ([std::ptr::null(); 8], Vec::new());
            let addresses = few.get_mut(..fields.len()).unwrap_or_else(|| {
                many.resize(fields.len(), std::ptr::null());
                &mut many
            });
            // SAFETY: `host` is a value of this shape.
            let variant = unsafe { inspect(host, addresses) };
            for number in record(shape).fields_of(Some(variant)).filter(|n| numbers.contains(n)) {
                visit(number, fields[number - 1], addresses[number - 1].cast_mut());
            }
            Some(variant)
        }
        _ => None,
    }
}

/// The shape and host address of one field of a struct, or of an enum whose variant has it.
///
/// # Safety
/// `host` is a value of this shape.
#[inline(always)]
pub unsafe fn field_of(
    shape: &Shape,
    host: *const u8,
    number: usize,
) -> Option<(&'static Shape, *mut u8)> {
    let mut found = None;
    // SAFETY: `host` is a value of this shape.
    unsafe {
        some_fields(shape, host, number..number + 1, |_, field, host| found = Some((field, host)))
    };
    found
}

/// The device bytes must be zeroed.
#[inline]
pub unsafe fn encode(shape: &Shape, host: *const u8, device: *mut u8) {
    // SAFETY: `host` is one value of the shape, and `device` has room for one.
    unsafe {
        match &shape.form {
            Form::Pointer { .. } | Form::Sink(_) => {}
            _ if shape.mirrored && !shape.is_interior => encode_run(shape, host, device, 1),
            Form::Fields(fields) if shape.is_interior && shape.ty.is(LangItem::Atomic) => {
                encode_atomic(fields[0].1, host, device)
            }
            _ => {
                encode_parts(shape, host, device, |shape, host, device| encode(shape, host, device))
            }
        }
    }
}

unsafe fn encode_atomic(shape: &Shape, host: *const u8, device: *mut u8) {
    // SAFETY: an `Atomic` of a number is that number, aligned to its size, and every access to it is
    // atomic. An `Atomic` of anything else has no method that writes it.
    unsafe {
        let bits: u64 = match (&shape.form, shape.host_size) {
            (Form::Scalar, 1) => u8::__load_relaxed(host).into(),
            (Form::Scalar, 2) => u16::__load_relaxed(host.cast()).into(),
            (Form::Scalar, 4) => u32::__load_relaxed(host.cast()).into(),
            (Form::Scalar, 8) => u64::__load_relaxed(host.cast()),
            _ => return encode(shape, host, device),
        };
        device.copy_from_nonoverlapping(bits.to_le_bytes().as_ptr(), shape.host_size);
    }
}

unsafe fn encode_parts(
    shape: &Shape,
    host: *const u8,
    device: *mut u8,
    part: impl Fn(&Shape, *const u8, *mut u8),
) {
    // SAFETY: each part lies at the offset that its shape or type gives.
    unsafe {
        match shape.form {
            Form::Scalar => encode_run(shape, host, device, 1),
            Form::Array(element, len) => {
                (0..len).for_each(|i| {
                    part(element, host.add(i * element.host_size), device.add(i * element.ty.size))
                });
            }
            _ => {
                let at = |number: usize| device.add(record(shape).fields[number].offset);
                if let Some(variant) =
                    each_field(shape, host, |number, field, host| part(field, host, at(number)))
                {
                    let tag = variant.to_le_bytes();
                    device.copy_from_nonoverlapping(tag.as_ptr(), record(shape).fields[0].ty.size);
                }
            }
        }
    }
}

/// As [`encode`], but copies no padding, so that every device byte stays initialised.
pub unsafe fn encode_numbers(shape: &Shape, host: *const u8, device: *mut u8) {
    // SAFETY: `host` is one value of the shape, and `device` has room for one.
    unsafe {
        encode_parts(shape, host, device, |shape, host, device| encode_numbers(shape, host, device))
    }
}

/// An enum with pointers or skipped fields keeps its variant, which a device cannot change.
pub unsafe fn decode(shape: &Shape, device: *const u8, host: *mut u8) {
    // SAFETY: each part lies at the offset that its shape or type gives.
    unsafe {
        let at = |number: usize| device.add(record(shape).fields[number].offset);
        match &shape.form {
            _ if shape.mirrored => decode_run(shape, device, host, 1),
            Form::Array(element, len) => decode_run(element, device, host, *len),
            Form::Enum { fields, build, .. } if !shape.ty.contains(&|ty| ty.is_tied_to_host()) => {
                let mut tag = [0; 8];
                tag.as_mut_ptr().copy_from_nonoverlapping(device, record(shape).fields[0].ty.size);
                let variant = usize::from_le_bytes(tag);
                let active = record(shape).fields_of(Some(variant));
                let mut addresses =
                    vec![std::ptr::null(); if active.is_empty() { 0 } else { fields.len() }];
                let mut converted = Vec::new();
                for number in active {
                    let field = fields[number - 1];
                    addresses[number - 1] = at(number);
                    if !field.mirrored {
                        let mut value =
                            vec![MaybeUninit::<u128>::uninit(); field.host_size.div_ceil(16)];
                        decode(field, at(number), value.as_mut_ptr().cast());
                        addresses[number - 1] = value.as_ptr().cast();
                        converted.push(value);
                    }
                }
                build(variant, &addresses, host);
            }
            _ => {
                each_field(shape, host, |number, field, host| decode(field, at(number), host));
            }
        }
    }
}

/// One value found by [`each_at`].
#[derive(Clone, Copy)]
pub struct Found {
    pub shape: &'static Shape,
    pub host: *mut u8,
    pub device_offset: usize,
    /// The first index on the way here.
    pub row: Option<usize>,
}

/// Visits what lies along a route of fields and array elements, skipping inactive variants.
///
/// # Safety
/// `found.host` is a value of its shape.
#[inline]
pub unsafe fn each_at(mut found: Found, route: &[Step], visit: &mut impl FnMut(Found)) {
    for (taken, step) in route.iter().enumerate() {
        let &Step::Field(number) = step else {
            // SAFETY: each step so far has led from a value to a part of it.
            return unsafe { each_in_elements(found, &route[taken + 1..], visit) };
        };
        // SAFETY: each step so far has led from a value to a part of it.
        let Some((shape, host)) = (unsafe { field_of(found.shape, found.host, number) }) else {
            return;
        };
        let device_offset = found.device_offset + record(found.shape).fields[number].offset;
        found = Found { shape, host, device_offset, ..found };
    }
    visit(found)
}

unsafe fn each_in_elements(array: Found, route: &[Step], visit: &mut impl FnMut(Found)) {
    let Form::Array(shape, len) = array.shape.form else { return };
    for index in 0..len {
        let host = array.host.wrapping_add(index * shape.host_size);
        let device_offset = array.device_offset + index * shape.ty.size;
        let element = Found { shape, host, device_offset, row: array.row.or(Some(index)) };
        // SAFETY: the index is below the array's length.
        unsafe { each_at(element, route, visit) };
    }
}
