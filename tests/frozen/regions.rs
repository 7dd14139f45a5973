//! `data` and `update`, with every clause.

use offload::prelude::*;

on_every_device!(a_time_loop, fields_and_sections);

#[offload]
fn total(x: View<i32>) -> i32 {
    let mut sum = 0;
    #[offload(reduction(+: sum))]
    for i in 0..x.len() {
        sum += x[i];
    }
    sum
}

#[offload]
fn double(mut x: ViewMut<i32>) {
    #[offload(map(tofrom: x))]
    for i in 0..x.len() {
        x[i] *= 2;
    }
}

#[offload]
fn a_time_loop() {
    let (mut now, mut next, mut scratch) = (vec![1, 2], vec![0; 2], vec![0; 2]);
    let (step, mut seen) = (vec![10, 20], Vec::new());
    #[offload(data, map(tofrom: now), map(from: next), map(to: step), map(alloc: scratch))]
    for _ in 0..2 {
        #[offload(map(tofrom: scratch, next), present(now, step))]
        for i in 0..now.len() {
            scratch[i] = now[i] + step[i];
            next[i] = scratch[i];
        }
        std::mem::swap(&mut now, &mut next);
        double(now.view_mut());
        seen.push(total(now.view()));
        #[offload(update(host: now))]
        {
            seen.push(now[0]);
        }
        #[offload(update(host: mut now))]
        {
            now.reverse();
        }
        #[offload(update(device: now))]
        {}
    }
    assert_eq!((now, seen), (vec![84, 108], vec![66, 22, 192, 108]));
}

#[derive(Offload)]
struct Field {
    offset: i32,
    cells: Vec<i32>,
}

#[offload]
fn shift(field: &mut Field, x: &[i32], device: Device, is_large: bool) -> Result<i32, offload::Error> {
    let mut first = 0;
    #[offload(data, map(tofrom: field), map(to: x[1..3]), device(device), if(is_large), fallible)]
    {
        first += field.offset;
        #[offload(map(tofrom: field.cells), map(to: x[1..3]))]
        for i in 0..field.cells.len() {
            field.cells[i] += x[i + 1] + field.offset;
        }
        #[offload(update(host: field.cells))]
        {
            first += field.cells[0];
        }
    }
    Ok(first)
}

fn fields_and_sections() {
    let (device, x) = (Device::current(), [0, 10, 20, 0]);
    let mut field = Field { offset: 1, cells: vec![1, 2] };
    assert_eq!(shift(&mut field, &x, device, true), Ok(13));
    assert_eq!(shift(&mut field, &x, device, false), Ok(24));
    assert_eq!((&field.cells[..], device.stats().launches), (&[23, 44][..], 1));
    if !device.is_cpu() {
        let error = shift(&mut field, &x, device.with_memory_limit(1), true).unwrap_err();
        assert!(matches!(error, offload::Error::OutOfMemory { name, bytes: 8, .. } if !name.is_empty()));
    }
}
