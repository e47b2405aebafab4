//! Whole jobs.

use std::ffi::OsString;

use pyo3::prelude::*;
use robocensus::embedding::{EmbeddedJob, JobReport, TableReport};

type Report = (String, Vec<String>, Vec<String>, u64, Vec<TableReport>);

#[pyclass(frozen)]
pub struct Job(EmbeddedJob);

#[pymethods]
impl Job {
    #[new]
    fn new() -> Self {
        Self(EmbeddedJob::default())
    }

    fn run(&self, py: Python, arguments: Vec<OsString>) -> PyResult<Report> {
        let JobReport { text, warnings, alerts, damaged_places, tables } =
            py.detach(|| self.0.run(arguments)).map_err(crate::exception)?;
        Ok((text, warnings, alerts, damaged_places, tables))
    }

    fn cancel(&self) {
        self.0.cancel();
    }

    fn progress(&self) -> Option<String> {
        self.0.progress()
    }

    fn take_notices(&self) -> Vec<String> {
        self.0.take_notices()
    }
}
