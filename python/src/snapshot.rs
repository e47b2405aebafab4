//! Lookups in a snapshot.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use pyo3::{
    prelude::*,
    pybacked::{PyBackedBytes, PyBackedStr},
    types::{PyList, PyString},
};
use robocensus::{
    KeepOptions, SnapshotOptions,
    embedding::{self, ArrowColumn},
};

use crate::{UsageError, choice, exception, urls};

/// Taking this many strings from Python, or letting go of them, lasts long enough for other threads to work meanwhile.
const MANY_URLS: usize = 100_000;

/// How many times this process is a fork of the one that imported the module.
static FORKS: AtomicU64 = AtomicU64::new(0);

/// Python calls this in the child of a fork, where the workers of every open snapshot are gone.
#[pyfunction]
pub fn forget_threads() {
    FORKS.fetch_add(1, Relaxed);
}

#[pyclass(frozen, subclass, module = "robocensus._native")]
pub struct Snapshot {
    path: PathBuf,
    options: SnapshotOptions,
    /// The snapshot, and the number of forks when it was opened. It is locked only under the GIL, so never during a fork.
    opened: Mutex<(Arc<robocensus::Snapshot>, u64)>,
}

/// Bytes that Arrow reads in place, for as long as it holds this object.
#[pyclass(frozen, module = "robocensus._native")]
pub struct Buffer(Vec<u8>);

#[pymethods]
impl Buffer {
    #[getter]
    fn address(&self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    #[getter]
    fn size(&self) -> usize {
        self.0.len()
    }
}

/// Each column is its name, its kind and its chunks, and each chunk is its number of rows and its buffers.
type Columns = Vec<(String, &'static str, Vec<(usize, Vec<Buffer>)>)>;

fn parsed<T>(option: &str, text: Option<&str>, parse: fn(&str) -> Result<T, &'static str>) -> PyResult<Option<T>> {
    let parse =
        |text| parse(text).map_err(|fault| UsageError::new_err(format!("{option} cannot be {text:?}: {fault}")));
    text.map(parse).transpose()
}

impl Snapshot {
    fn open(py: Python, path: &PathBuf, options: &SnapshotOptions) -> PyResult<(Arc<robocensus::Snapshot>, u64)> {
        let snapshot = py.detach(|| robocensus::Snapshot::open_with(path, options.clone())).map_err(exception)?;
        Ok((snapshot.into(), FORKS.load(Relaxed)))
    }

    #[inline]
    fn current(&self, py: Python) -> PyResult<Arc<robocensus::Snapshot>> {
        let lock = || self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let (snapshot, forks) = lock().clone();
        if forks == FORKS.load(Relaxed) {
            return Ok(snapshot);
        }
        // Its locks may be held by threads that no longer exist, so it must not even be dropped.
        std::mem::forget(snapshot);
        let reopened = Self::open(py, &self.path, &self.options)?;
        *lock() = reopened.clone();
        Ok(reopened.0)
    }

    /// Answers the URLs, and returns a function that makes the table and no longer needs them.
    fn answer(
        &self,
        py: Python,
        urls: Vec<&[u8]>,
        agents: &[String],
        keep: Option<KeepOptions>,
    ) -> PyResult<Box<dyn FnOnce() -> Vec<ArrowColumn> + Send>> {
        let snapshot = self.current(py)?;
        py.detach(|| match keep {
            None => snapshot.check(&urls, agents).map(|answers| Box::new(|| answers.into_arrow()) as _),
            Some(keep) => snapshot.keep(&urls, agents, keep).map(|answers| Box::new(|| answers.into_arrow()) as _),
        })
        .map_err(exception)
    }

    /// Only this thread can take strings from Python and let go of them, so the workers have other work meanwhile.
    fn answer_list(
        &self,
        list: &Bound<PyList>,
        agents: &[String],
        keep: Option<KeepOptions>,
    ) -> PyResult<Vec<ArrowColumn>> {
        let (py, count) = (list.py(), list.len());
        if count >= MANY_URLS {
            let snapshot = self.current(py)?;
            py.detach(|| snapshot.prepare_for(count, keep.is_some())).map_err(exception)?;
        }
        // Another thread may change the list while the GIL is released, so a tuple keeps its strings alive.
        let urls = list.to_tuple();
        let make_table = self.answer(py, urls::of_tuple(&urls), agents, keep)?;
        if count < MANY_URLS {
            return Ok(py.detach(make_table));
        }
        let worker = std::thread::spawn(make_table);
        drop(urls);
        Ok(py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        let (snapshot, forks) = self.opened.get_mut().unwrap_or_else(PoisonError::into_inner);
        if *forks != FORKS.load(Relaxed) {
            std::mem::forget(snapshot.clone());
        }
    }
}

/// The dialect, `per`, `as_of`, `max_age`, `last_known` and `memory`.
type Options = (String, Option<String>, Option<String>, Option<String>, bool, Option<String>);

#[pymethods]
impl Snapshot {
    #[new]
    fn new(py: Python, path: PathBuf, options: Options) -> PyResult<Self> {
        let (dialect, per, as_of, max_age, last_known, memory) = options;
        let options = SnapshotOptions {
            dialect: crate::dialect(&dialect)?,
            per: per.map(|name| choice("per", &name, "origin, host or site")).transpose()?,
            as_of: parsed("as_of", as_of.as_deref(), embedding::parse_end)?.and_then(embedding::to_system),
            max_age: parsed("max_age", max_age.as_deref(), embedding::parse_duration)?
                .map(|age| Duration::from_micros(age as u64)),
            last_known,
            memory: parsed("memory", memory.as_deref(), embedding::parse_size)?,
        };
        Ok(Self { opened: Self::open(py, &path, &options)?.into(), path, options })
    }

    /// Whether all the agents may fetch the URL: True, False, or None if that is unknown.
    ///
    /// The agents are a name, a set such as "@training", or a list of those.
    fn can_fetch(&self, py: Python, url: &Bound<PyAny>, agents: &Bound<PyAny>) -> PyResult<Option<bool>> {
        let (snapshot, url) = (self.current(py)?, url.extract::<&str>().unwrap_or_default());
        let answer = |agents: &[PyBackedStr]| match snapshot.can_fetch_at_once(url, agents) {
            Some(answer) => Ok(answer),
            None => py.detach(|| snapshot.can_fetch(url, agents)).map_err(exception),
        };
        if agents.is_instance_of::<PyString>() {
            return answer(&[agents.extract()?]);
        }
        answer(&agents.try_iter()?.map(|agent| agent?.extract()).collect::<PyResult<Vec<_>>>()?)
    }

    /// `urls` is a list, or a tuple of Arrow chunks. `keep` holds the options `use` and `unknown`, if the URLs are a data set's.
    fn _answer(
        &self,
        urls: &Bound<PyAny>,
        agents: Vec<String>,
        keep: Option<(Option<String>, String)>,
    ) -> PyResult<Columns> {
        let keep = keep.map(|(name, unknown)| {
            let intended_use = name.map(|name| choice("use", &name, "train, ai-input, search or none")).transpose()?;
            PyResult::Ok(KeepOptions { intended_use, unknown: choice("unknown", &unknown, "remove or keep")? })
        });
        let (py, keep) = (urls.py(), keep.transpose()?);
        let columns = match urls.cast::<PyList>() {
            Ok(list) => self.answer_list(list, &agents, keep)?,
            Err(_) => {
                let chunks: Vec<(PyBackedBytes, PyBackedBytes)> = urls.extract()?;
                py.detach(self.answer(py, urls::of_arrow(&chunks), &agents, keep)?)
            }
        };
        let chunk = |(rows, buffers): (usize, Vec<_>)| (rows, buffers.into_iter().map(Buffer).collect());
        let column = |ArrowColumn { name, kind, chunks }| (name, kind, chunks.into_iter().map(chunk).collect());
        Ok(columns.into_iter().map(column).collect())
    }
}
