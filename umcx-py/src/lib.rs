//! `umcx_sim._native`: runs the settings that the Python half has put in MCX's JSON form.

#![cfg(feature = "python")]
#![forbid(unsafe_code)]

use std::ops::ControlFlow;

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use umcx_sim::config::DetectedFields;
use umcx_sim::input::Document;
use umcx_sim::{Config, Detections, Error, Results, Waypoint};

pyo3::create_exception!(_native, SettingError, PyValueError, "The JSON key, and its problem.");

fn raise(error: Error) -> PyErr {
    match error {
        Error::Invalid { key, problem } => SettingError::new_err((key, problem)),
        other => PyRuntimeError::new_err(other.to_string()),
    }
}

/// Settings that are being put together.
#[pyclass]
struct Settings(Document);

#[pymethods]
impl Settings {
    #[new]
    fn new(json: &str) -> PyResult<Settings> {
        Document::parse(json.as_bytes(), "cfg").map(Settings).map_err(raise)
    }

    fn supply(&mut self, name: &str, contents: &[u8]) {
        self.0.supply(name, contents.into());
    }

    fn paint(&mut self, shapes: &str) -> PyResult<()> {
        self.0.paint(shapes).map_err(raise)
    }

    /// `detp` has a column for each photon: its detector first, then from one row on so many
    /// `paths`. A face of the grid is the detector −1 there, and `face` here.
    fn replay(
        &mut self,
        detp: PyReadonlyArray2<f32>,
        paths: (usize, usize),
        face: f32,
        seeds: PyReadonlyArray1<u8>,
    ) -> PyResult<()> {
        let ((first_path, media), mut fields) = (paths, DetectedFields::DETECTOR);
        fields.set(DetectedFields::PATHS, media > 0);
        let detp = detp.as_array();
        let value = |(photon, column)| match column {
            0 if detp[[0, photon]] < 0.0 => face,
            0 => detp[[0, photon]],
            medium => detp[[first_path + medium - 1, photon]],
        };
        let (rows, _) =
            Array2::from_shape_fn((detp.ncols(), 1 + media), value).into_raw_vec_and_offset();
        self.0.replay(Detections::restore(fields, media, rows, seeds.as_slice()?).map_err(raise)?);
        Ok(())
    }

    /// `warn` hears the warnings first, as they may explain an error.
    fn check(&self, warn: &Bound<'_, PyAny>, reproducible: bool) -> PyResult<Simulation> {
        let mut warnings = Vec::new();
        let config = warn.py().detach(|| self.0.to_config(|warning| warnings.push(warning)));
        warnings.into_iter().try_for_each(|warning| warn.call1((warning,)).map(drop))?;
        let mut config = config.map_err(raise)?;
        config.reproducible = reproducible;
        Ok(Simulation(config))
    }
}

/// Settings that are valid.
#[pyclass(frozen)]
struct Simulation(Config);

#[pymethods]
impl Simulation {
    /// The sides of the grid, and its labels.
    fn labels<'py>(&self, py: Python<'py>) -> ([usize; 3], Bound<'py, PyArray1<u32>>) {
        (self.0.grid.dims, PyArray1::from_slice(py, &self.0.grid.labels))
    }

    /// An exception from `progress`, or from a signal's handler, stops the run and is raised.
    fn run<'py>(
        &self,
        py: Python<'py>,
        device: Option<&str>,
        gpus: &str,
        workload: Vec<f64>,
        progress: Py<PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (config, mut stopped_by) = (&self.0, None);
        let report = |done: u64| {
            let call = |py: Python| progress.call1(py, (done, config.photon_count()));
            stopped_by = Python::attach(|py| py.check_signals().and_then(|()| call(py))).err();
            if stopped_by.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let outcome = py.detach(|| {
            let devices = umcx_sim::choose_devices(device, gpus, &workload)?;
            Ok((umcx_sim::simulate_on(config, &devices, report)?, devices))
        });
        let (results, devices) =
            outcome.map_err(|error| stopped_by.unwrap_or_else(|| raise(error)))?;
        let all = entries(py, config, results)?;
        all.set_item("workload", Vec::from_iter(devices.iter().map(|&(_, share)| share)))?;
        all.set_item("compile_ms", devices[0].0.stats().compile_time.as_secs_f64() * 1e3)?;
        Ok(all)
    }
}

/// NumPy takes over the vectors of the `results`, with no copy.
fn entries<'py>(
    py: Python<'py>,
    config: &Config,
    results: Results,
) -> PyResult<Bound<'py, PyDict>> {
    let all = PyDict::new(py);
    all.set_item("runtime", results.duration.as_secs_f64() * 1e3)?;
    all.set_item("nphoton", results.photons)?;
    all.set_item("energytot", results.launched_energy)?;
    all.set_item("energyabs", results.launched_energy * results.absorbed)?;
    all.set_item("normalizer", results.normalizer)?;
    all.set_item("unitinmm", config.grid.voxel_size)?;
    all.set_item("warnings", &results.warnings)?;
    if let Some(volume) = results.volume {
        let (maps, [nx, ny, nz, gates]) = (volume.maps, volume.dims);
        let parts = 1 + usize::from(maps.is_complex);
        let shape = [maps.patterns, nx, ny, nz, gates, maps.detectors, maps.sources, parts];
        let values = match maps.patterns {
            1 => volume.values,
            _ => volume.patterns_first().collect(),
        };
        all.set_item("volume", (shape, values.into_pyarray(py)))?;
    }
    if let Some(Detections { columns, rows, seeds, sources, .. }) = results.detections {
        let (fields, detectors) = (columns.fields.bits(), config.detectors.len());
        all.set_item("detections", (fields, columns.media, detectors, rows.into_pyarray(py)))?;
        if config.output.seeds {
            all.set_item("seeds", seeds.into_flattened().into_pyarray(py))?;
        }
        if !sources.is_empty() {
            all.set_item("srcid", sources.into_pyarray(py))?;
        }
    }
    if let Some(waypoints) = results.trajectories {
        let words = Vec::from_iter(waypoints.iter().map(Waypoint::to_words));
        all.set_item("waypoints", words.into_flattened().into_pyarray(py))?;
    }
    Ok(all)
}

#[pyfunction]
fn gpus(py: Python<'_>) -> PyResult<Vec<Bound<'_, PyDict>>> {
    let gpus = py.detach(offload::gpus);
    let describe = |gpu: &offload::Gpu| {
        let entries = PyDict::new(py);
        entries.set_item("name", &gpu.name)?;
        entries.set_item("id", gpu.ordinal + 1)?;
        entries.set_item("devcount", gpus.len())?;
        entries.set_item("major", gpu.capability.0)?;
        entries.set_item("minor", gpu.capability.1)?;
        entries.set_item("globalmem", gpu.memory_bytes)?;
        entries.set_item("sm", gpu.multiprocessors)?;
        Ok(entries)
    };
    gpus.iter().map(describe).collect()
}

#[pyfunction]
fn doctor(py: Python) -> String {
    py.detach(|| offload::doctor().to_string())
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("SettingError", module.py().get_type::<SettingError>())?;
    module.add_class::<Settings>()?;
    module.add_class::<Simulation>()?;
    module.add_function(wrap_pyfunction!(gpus, module)?)?;
    module.add_function(wrap_pyfunction!(doctor, module)?)
}
