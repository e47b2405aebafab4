//! One robots.txt.

use pyo3::{prelude::*, pybacked::PyBackedBytes, types::PyString};

use crate::exception;

/// One parsed robots.txt, from its text or its bytes. Any content will do.
///
/// An agent is a crawler's name, such as "GPTBot". A whole User-Agent header raises UsageError.
#[pyclass(frozen, module = "robocensus")]
pub struct RobotsTxt(robocensus::RobotsTxt);

#[pymethods]
impl RobotsTxt {
    #[new]
    #[pyo3(signature = (content, dialect = None))]
    fn new(content: &Bound<PyAny>, dialect: Option<&str>) -> PyResult<Self> {
        let dialect = dialect.map(crate::dialect).transpose()?.unwrap_or_default();
        Ok(Self(match content.cast::<PyString>() {
            Ok(text) => robocensus::RobotsTxt::parse(&*text.to_string_lossy(), dialect),
            Err(_) => robocensus::RobotsTxt::parse(content.extract::<PyBackedBytes>()?, dialect),
        }))
    }

    /// Whether the agent may fetch an absolute URL, or a path that starts with "/".
    fn can_fetch(&self, url: &str, agent: &str) -> PyResult<bool> {
        self.0.allows(agent, url).map_err(exception)
    }

    /// The verdict on the whole host: "allowed", "partial" or "disallowed". It is "unknown" for a file that is too complex.
    fn verdict(&self, agent: &str) -> PyResult<&'static str> {
        Ok(self.0.host_verdict(agent).map_err(exception)?.name())
    }

    /// The seconds that the agent is asked to wait between requests, or None.
    fn crawl_delay(&self, agent: &str) -> PyResult<Option<f64>> {
        self.0.crawl_delay(agent).map_err(exception)
    }

    /// The URLs in its Sitemap lines.
    #[getter]
    fn sitemaps(&self) -> Vec<String> {
        self.0.sitemaps()
    }

    /// Its violations, in the order of the file.
    #[getter]
    fn violations<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let class = py.import("robocensus")?.getattr("Violation")?;
        self.0.violations().into_iter().map(|found| class.call1((found.id, found.line, found.fix))).collect()
    }
}
