//! Writes results to the files that [`Config::output`] names.
//!
//! Each call writes its files under temporary names and renames them only once all are whole, so
//! a failure leaves earlier files as they were.

mod bjdata;
mod detected;
mod figure;
mod files;
mod jdata;
mod npy;
mod plot;
mod volume;

use std::path::PathBuf;

use self::files::Files;
pub use self::files::discard_unfinished;
use crate::config::Format;
use crate::{Comparison, Config, Error, Result, Results};

/// Makes the output folder and checks that results can be written, so that a long run is not lost.
pub fn prepare(config: &Config) -> Result<()> {
    if config.output.volume && config.output.format == Format::Nii {
        let [nx, ny, nz] = config.grid.dims;
        volume::nifti_dims([nx, ny, nz, config.gates.count()])?;
    }
    Files::new(&config.output).add(volume::suffix(config.output.format), |_| Ok(()))
}

/// Writes the volume and the detected photons. Returns the files' paths.
pub fn write(config: &Config, results: &Results) -> Result<Vec<PathBuf>> {
    let mut files = Files::new(&config.output);
    if let Some(volume) = &results.volume {
        volume::add(&mut files, "", config, volume)?;
    }
    if let Some(detections) = &results.detections {
        detected::add(&mut files, config, results, detections)?;
    }
    files.commit()
}

/// Writes the labels to `ID_vol.bnii`, as int32 with the top bit set on the surface at a detector.
pub fn write_mask(config: &Config) -> Result<PathBuf> {
    config.validate()?;
    let mut files = Files::new(&config.output);
    files.add("_vol.bnii", |out| volume::write_mask(out, config))?;
    Ok(files.commit()?.remove(0))
}

/// Draws slices of the volume, summed over its gates, on a logarithmic scale in `ID.png`.
pub fn write_plot(config: &Config, results: &Results) -> Result<PathBuf> {
    let missing = || Error::invalid("Session.DoSaveVolume", "is off, so there is nothing to plot");
    let volume = results.volume.as_ref().ok_or_else(missing)?;
    let mut files = Files::new(&config.output);
    files.add(".png", |out| plot::logarithm(config, volume).write_png(out))?;
    Ok(files.commit()?.remove(0))
}

/// Writes the first run's volume less the second's to `ID_diff`, in the chosen format, and draws
/// it in units of its noise in `ID_diff.png`.
pub fn write_difference(config: &Config, comparison: &Comparison) -> Result<Vec<PathBuf>> {
    let mut files = Files::new(&config.output);
    volume::add(&mut files, "_diff", config, &comparison.difference)?;
    files.add("_diff.png", |out| plot::deviations(config, comparison).write_png(out))?;
    files.commit()
}
