//! Trajectories in each format.

use std::io;

use serde_json_lenient::{Value, json};

use super::files::{Files, write_words};
use super::{JdataWriter, bjdata, jdata, npy};
use crate::config::Format;
use crate::{Config, Result, Waypoint};

const DTYPE: &str = "[('photonid', '<u4'), ('p', '<f4', (3,)), ('w0', '<f4'), ('srcid', '<f4')]";
const COLUMNS: u32 = 6;

pub fn suffixes(config: &Config) -> Vec<&'static str> {
    match config.output.format {
        _ if !config.output.trajectories => vec![],
        Format::Bnii => vec!["_traj.jdb"],
        Format::Jnii => vec!["_traj.jdt", "_traj.jdat"],
        Format::Nii | Format::Mc2 => vec![".mct"],
        Format::Npy => vec!["_traj.npy"],
    }
}

pub fn add(files: &mut Files, config: &Config, waypoints: &[Waypoint]) -> Result<()> {
    let words = waypoints.iter().flat_map(Waypoint::to_words);
    files.add_each(&suffixes(config), |out| match config.output.format {
        Format::Bnii => bjdata::value(out, &document(config, waypoints)?),
        Format::Jnii => jdata::write(out, &document(config, waypoints)?),
        Format::Npy => npy::write(out, DTYPE, &[waypoints.len()], words),
        Format::Nii | Format::Mc2 => {
            // The header of a `.mch`, for rows that are points.
            let (rows, unit) = (waypoints.len() as u32, config.grid.voxel_size.to_bits());
            let (photons, one) = (photons(waypoints), 1f32.to_bits());
            out.write_all(b"MCXH")?;
            write_words(out, [1, 0, 0, COLUMNS, photons, 0, rows, unit, 0, one, 1, 1, 0, 1, 0])?;
            write_words(out, words)
        }
    })
}

fn photons(waypoints: &[Waypoint]) -> u32 {
    waypoints.last().map_or(0, |last| last.photon + 1)
}

fn document(config: &Config, waypoints: &[Waypoint]) -> io::Result<Value> {
    let (writer, rows, each) = (JdataWriter::of(config), waypoints.len(), || waypoints.iter());
    Ok(json!({"MCXData": {
        "Info": {
            "Version": 1, "ColumnNum": COLUMNS, "TotalPhoton": photons(waypoints),
            "SavedPhoton": rows, "LengthUnit": config.grid.voxel_size,
        },
        "Trajectory": {
            "photonid": writer.last_fastest("uint32", &[rows, 1], each().map(|it| it.photon))?,
            "p": writer.last_fastest("single", &[rows, 3], each().flat_map(|it| it.position))?,
            "w0": writer.last_fastest("single", &[rows, 1], each().map(|it| it.weight))?,
            "srcid": writer.last_fastest("uint32", &[rows, 1], each().map(|it| it.source))?,
        },
    }}))
}
