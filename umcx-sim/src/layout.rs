//! Walks an array in another order than the one it is stored in.

/// The distance between neighbours along each axis, in an array whose first index is fastest.
pub fn strides(shape: &[usize]) -> Vec<usize> {
    shape.iter().scan(1, |stride, side| Some(std::mem::replace(stride, *stride * side))).collect()
}

/// Where each element is, as the first of `axes` runs fastest. An axis is a length and a stride.
pub fn offsets(axes: impl IntoIterator<Item = (usize, usize)>) -> impl Iterator<Item = usize> {
    let axes: Vec<_> = axes.into_iter().collect();
    let count = axes.iter().map(|&(len, _)| len).product();
    let (mut index, mut next) = (vec![0; axes.len()], 0);
    (0..count).map(move |_| {
        let offset = next;
        for (at, &(len, stride)) in index.iter_mut().zip(&axes) {
            (*at, next) = (*at + 1, next + stride);
            if *at < len {
                break;
            }
            (*at, next) = (0, next - len * stride);
        }
        offset
    })
}

/// Where each element of an array whose first index is fastest is, as its last index runs fastest.
pub fn transposed(shape: &[usize]) -> impl Iterator<Item = usize> + use<> {
    offsets(shape.iter().copied().zip(strides(shape)).rev().collect::<Vec<_>>())
}
