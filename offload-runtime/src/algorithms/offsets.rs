//! Checks offsets on the device that has them.

use crate::data::residency::Rise;
use crate::device::Allocation;
use crate::error::Result;
use crate::launch::CheckOnDevice;
use crate::prelude::*;

pub struct OffsetChecker;

impl CheckOnDevice for OffsetChecker {
    fn first_fault(memory: &Allocation, rise: Rise) -> Result<Option<usize>> {
        let check = match rise.width {
            1 => as_words::<u8>,
            2 => as_words::<u16>,
            4 => as_words::<u32>,
            _ => as_words::<u64>,
        };
        let mut first = Ok(0);
        crate::tools::only_timed(|| first = check(memory, rise));
        Ok(Some(first?).filter(|&number| number < rise.count))
    }
}

fn as_words<T: Int>(memory: &Allocation, rise: Rise) -> Result<usize> {
    let (start, stride) = (rise.first / rise.width, rise.stride / rise.width);
    let [flip, least, most] =
        [rise.flip, rise.limits[0], rise.limits[1]].map(|bits| T::__from_word(bits));
    let Allocation { device, address, bytes, .. } = *memory;
    let check = |words: ViewMut<T>| {
        first_fault(words.view(), device, [start, stride, rise.count], [flip, least, most])
    };
    // SAFETY: the words are the allocation, which outlives the call, and any bits are a `T`. The
    // loop only reads them, and its caller has them borrowed, so nothing writes them meanwhile.
    unsafe { ViewMut::with_device_memory(device, address, bytes / rise.width, check) }?
}

#[offload]
fn first_fault<T: Int>(
    words: View<T>,
    device: Device,
    [start, stride, count]: [usize; 3],
    [flip, least, most]: [T; 3],
) -> Result<usize> {
    let mut first = usize::MAX;
    #[offload(device(device), reduction(min: first), fallible)]
    for number in 0..count {
        let own = words[start + number * stride] ^ flip;
        let before = words[start + number.saturating_sub(1) * stride] ^ flip;
        if own < before || own < least || own > most {
            first = first.min(number);
        }
    }
    Ok(first)
}
