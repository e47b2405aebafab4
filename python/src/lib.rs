//! The native half of the Python package. It converts values and holds no logic; `robocensus/__init__.py` is its face.

mod job;
mod robots_txt;
mod snapshot;
mod urls;

use std::{ffi::OsString, str::FromStr};

use pyo3::{
    create_exception,
    exceptions::{PyOSError, PyValueError},
    prelude::*,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

create_exception!(robocensus, UsageError, PyValueError, "The request itself is wrong, so trying again cannot help.");
create_exception!(robocensus, JobError, PyOSError, "An input could not be read, or a result could not be written.");

fn exception(error: robocensus::Error) -> PyErr {
    let message = format!("{error:#}");
    if error.downcast_ref::<robocensus::UsageError>().is_some() {
        UsageError::new_err(message)
    } else {
        JobError::new_err(message)
    }
}

/// Reads the name of a choice, such as a dialect.
fn choice<T: FromStr>(option: &str, name: &str, choices: &str) -> PyResult<T> {
    let parsed = name.to_lowercase().replace('_', "-").parse();
    parsed.map_err(|_| UsageError::new_err(format!("{option} cannot be {name:?}: give {choices}")))
}

fn dialect(name: &str) -> PyResult<robocensus::Dialect> {
    choice("dialect", name, "rfc9309, google or first-match")
}

/// Runs the `robocensus` command, and returns its exit status.
#[pyfunction]
fn run_command_line(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| robocensus::run_command_line(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        JobError, UsageError,
        job::Job,
        robots_txt::RobotsTxt,
        run_command_line,
        snapshot::{Buffer, Snapshot, forget_threads},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
