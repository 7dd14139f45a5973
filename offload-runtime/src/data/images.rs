//! Values that are current on the host and have no residency, but need not be sent at every launch:
//! the table of a jagged array's rows, or a large or boxed value that a loop only reads.
//!
//! Nothing tells when the host changes one. So it is encoded at each launch, and compared with what
//! was sent lately. That is remembered beside some resident data, and is freed with it.

use std::mem::MaybeUninit;
use std::sync::Arc;

use parking_lot::Mutex;

use super::marshal::Image;
use crate::device::{Allocation, Device};
use crate::error::Result;
use crate::ir::{Kind, Ty};

/// Each loop has images of its own, as it points only to the rows that it uses.
const REMEMBERED: usize = 8;
/// Small ones are counted apart, so that they never push a large one out.
const REMEMBERED_SMALL: usize = 64;
const SMALL_BYTES: usize = 256;

struct Remembered {
    ty: Ty,
    image: Image,
    memory: Arc<Allocation>,
}

/// Most recent last.
#[derive(Default)]
pub struct SentImages(Mutex<Vec<Remembered>>);

/// New device memory that holds an image.
pub fn send(image: &[MaybeUninit<u8>], device: Device, name: &str) -> Result<Arc<Allocation>> {
    let memory = Allocation::new(device, image.len(), name)?;
    // SAFETY: the image is that long.
    unsafe { memory.upload(0, image.as_ptr().cast(), image.len())? };
    Ok(Arc::new(memory))
}

impl SentImages {
    /// Device memory that holds the image, and that the loop may only read.
    ///
    /// # Safety
    /// The image is encoded values of `ty`, so every number and pointer in it is initialised.
    pub unsafe fn find_or_send(
        &self,
        ty: Ty,
        image: Image,
        device: Device,
        name: &str,
    ) -> Result<Arc<Allocation>> {
        let mut all = self.0.lock();
        let is_it = |old: &Remembered| {
            (old.ty, old.memory.device, old.image.len()) == (ty, device, image.len())
                // SAFETY: both images are values of `ty`.
                && unsafe { are_equal(ty, &old.image, &image) }
        };
        let memory = match all.iter().rposition(is_it) {
            Some(index) => all.remove(index).memory,
            None => {
                let is_small = image.len() <= SMALL_BYTES;
                let is_alike = |old: &Remembered| (old.image.len() <= SMALL_BYTES) == is_small;
                let room = if is_small { REMEMBERED_SMALL } else { REMEMBERED };
                if all.iter().filter(|old| is_alike(old)).count() == room {
                    let oldest = all.iter().position(is_alike).expect("there are some");
                    all.remove(oldest);
                }
                // If there is no room, the older images make way.
                send(&image, device, name).or_else(|_| {
                    all.clear();
                    send(&image, device, name)
                })?
            }
        };
        all.push(Remembered { ty, image, memory: memory.clone() });
        Ok(memory)
    }

    pub fn release(&self, device: Device) {
        self.0.lock().retain(|old| old.memory.device != device);
    }
}

fn has_padding(ty: Ty) -> bool {
    match ty.kind() {
        Kind::Record(record) => {
            record.fields.iter().map(|field| field.ty.size).sum::<usize>() != ty.size
                || record.fields.iter().any(|field| has_padding(field.ty))
        }
        Kind::Array(element, _) => has_padding(*element),
        _ => false,
    }
}

/// Compares two runs of values, but not their padding, which may be uninitialised.
///
/// # Safety
/// Both are equally many encoded values of `ty`.
unsafe fn are_equal(ty: Ty, a: &[MaybeUninit<u8>], b: &[MaybeUninit<u8>]) -> bool {
    // SAFETY: a type with no padding has only initialised bytes, and each part is values of its type.
    unsafe {
        match ty.kind() {
            Kind::Array(element, _) => are_equal(*element, a, b),
            Kind::Record(record) if has_padding(ty) => {
                a.chunks(ty.size).zip(b.chunks(ty.size)).all(|(a, b)| {
                    record.fields.iter().all(|field| {
                        let bytes = field.offset..field.offset + field.ty.size;
                        are_equal(field.ty, &a[bytes.clone()], &b[bytes])
                    })
                })
            }
            _ => {
                let bytes = |image: &[MaybeUninit<u8>]| {
                    std::slice::from_raw_parts(image.as_ptr().cast::<u8>(), image.len())
                };
                bytes(a) == bytes(b)
            }
        }
    }
}
