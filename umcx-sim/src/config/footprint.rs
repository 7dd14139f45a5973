//! How much a run holds in memory, so that one which cannot fit is refused before it starts.

use crate::{Error, Result};

/// The number of voxels in a grid, with the one-voxel shell that transport puts around it.
pub fn with_shell(dims: [usize; 3]) -> usize {
    dims.iter().map(|side| side + 2).product()
}

/// The tally's sums, their total over threads, and the result.
const BYTES_PER_CELL: usize = 8 + 8 + 4;

/// Every photon adds to the few voxels at the source in the first gate, and many gates make a tally
/// too large to replicate. So that gate alone has further copies: one less than a power of two.
pub fn spare_gates(dims: [usize; 3], gates: usize) -> usize {
    let voxels = with_shell(dims);
    if gates > 1 && voxels <= 1 << 21 && voxels.saturating_mul(gates) < 1 << 31 { 7 } else { 0 }
}

/// The length of the tally, if it can be indexed and held. Without a volume, `gates` is 0.
pub fn cells(dims: [usize; 3], gates: usize, maps: usize) -> Result<usize> {
    let key = match (gates, maps) {
        (1.., 2..) => "Domain.Dim, Forward.Dt and the maps that are kept apart",
        (2.., _) => "Domain.Dim and Forward.Dt",
        _ => "Domain.Dim",
    };
    let (voxels, layers) =
        (with_shell(dims), maps.saturating_mul(gates + spare_gates(dims, gates)));
    if u32::try_from(voxels.saturating_mul(layers.max(1))).is_err() {
        let problem = "with a border of one voxel, the volume has more than 2^32 cells";
        return Err(Error::invalid(key, problem));
    }
    require_memory(key, voxels * (layers * BYTES_PER_CELL + size_of::<u32>()))?;
    Ok(voxels * layers)
}

/// Asks for the memory at once, since running out later would abort the process.
pub fn require_memory(key: &str, bytes: usize) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    let refusal =
        |_| format!("needs {:.1} GB, which is more memory than there is", bytes as f64 / 1e9);
    probe.try_reserve_exact(bytes).map_err(|cause| Error::invalid(key, refusal(cause)))?;
    std::hint::black_box(probe);
    Ok(())
}
