//! Writes results to the files that [`Config::output`] names.
//!
//! Each call writes its files under temporary names and renames them only once all are whole, so
//! a failure leaves earlier files as they were.

mod bjdata;
mod detected;
mod figure;
mod files;
mod jdata;
mod nifti;
mod npy;
mod plot;
mod trajectories;
mod volume;

use std::path::PathBuf;

pub(crate) use self::detected::{FIELD_NAMES, PER_MEDIUM, padded_columns};
use self::files::Files;
pub use self::files::discard_unfinished;
pub(crate) use self::jdata::JdataWriter;
pub(crate) use self::nifti::orientation_keys;
use crate::config::Format;
use crate::{Comparison, Config, Error, Result, Results};

/// Makes the output folder and checks that results can be written, so that a long run is not lost.
pub fn prepare(config: &Config) -> Result<()> {
    if config.output.volume && config.output.format == Format::Nii {
        let [nx, ny, nz] = config.grid.dims;
        nifti::sides(&volume::shape([nx, ny, nz, config.gates.count()], config.maps(), true))?;
    }
    if config.output.id.ends_with(std::path::is_separator) {
        return Err(Error::invalid("Session.ID", "names a folder; add a stem for the files"));
    }
    Files::new(&config.output).add(volume::suffix(config.output.format), |_| Ok(()))?;
    check_names(&paths(config))
}

/// Checks that files of these names can be made, in a folder that [`prepare`] has made.
pub fn check_names(paths: &[PathBuf]) -> Result<()> {
    paths
        .iter()
        .try_for_each(|path| files::check_name(path).map_err(|cause| Error::file(path, cause)))
}

/// The file that is named by the ID and `suffix`.
pub fn path(config: &Config, suffix: &str) -> PathBuf {
    files::path(&config.output, suffix)
}

/// The files that [`write()`] makes.
pub fn paths(config: &Config) -> Vec<PathBuf> {
    suffixes(config).map(|suffix| path(config, suffix)).collect()
}

/// The file that [`write_mask_as`] makes.
pub fn mask_path(config: &Config, format: Format) -> PathBuf {
    path(config, &volume::mask_suffix(format))
}

/// The files that [`write_difference`] makes.
pub fn difference_paths(config: &Config) -> Vec<PathBuf> {
    [volume::suffix(config.output.format), ".png"]
        .map(|it| path(config, &format!("_diff{it}")))
        .into()
}

fn suffixes(config: &Config) -> impl Iterator<Item = &'static str> {
    let volume = config.output.volume.then(|| volume::suffix(config.output.format));
    volume.into_iter().chain([detected::suffixes(config), trajectories::suffixes(config)].concat())
}

/// Writes the volume, the detected photons and the trajectories. Returns the files' paths, without
/// the `.jdat` copy that each `.jdt` has.
pub fn write(config: &Config, results: &Results) -> Result<Vec<PathBuf>> {
    let mut files = Files::new(&config.output);
    if let Some(volume) = &results.volume {
        volume::add(&mut files, "", config, volume)?;
    }
    if let Some(detections) = &results.detections {
        detected::add(&mut files, config, results, detections)?;
    }
    if let Some(waypoints) = &results.trajectories {
        trajectories::add(&mut files, config, waypoints)?;
    }
    let mut paths = files.commit()?;
    paths.retain(|path| path.extension().is_none_or(|suffix| suffix != "jdat"));
    Ok(paths)
}

/// Writes the labels to `ID_vol.bnii`, as int32 with the top bit set on the surface at a detector.
pub fn write_mask(config: &Config) -> Result<PathBuf> {
    write_mask_as(config, Format::Bnii)
}

/// As [`write_mask`], to `ID_vol.bnii` or `.jnii` for those formats, else to `ID_vol.nii`.
pub fn write_mask_as(config: &Config, format: Format) -> Result<PathBuf> {
    config.validate()?;
    let mut files = Files::new(&config.output);
    volume::add_mask(&mut files, config, format)?;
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
