//! Runs the command in a folder of its own, and reads what it wrote.

mod dumps;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

pub use dumps::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_robocensus");

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    pub fn ends(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self:?}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text) || self.stdout.contains(text), "no {text:?} in {self:#?}");
        self
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        sandbox.write(name, content);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<_> =
            fs::read_dir(self.path(folder)).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        // Tests reach only their own servers.
        for proxy in ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"] {
            command.env_remove(proxy).env_remove(proxy.to_lowercase());
        }
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Scans into `out`, and expects no damage.
    #[track_caller]
    pub fn scan(&self, arguments: &str) -> &Self {
        self.run(&format!("scan {arguments} --out out")).ends(0);
        self
    }

    #[track_caller]
    pub fn scan_damaged(&self, arguments: &str) -> &Self {
        self.run(&format!("scan {arguments} --out out")).ends(3).says("errors.csv");
        self
    }

    pub fn table(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        csv::Reader::from_path(self.path(&format!("out/{name}.csv")))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect()
    }

    /// Each row as the cells of `columns`, with spaces between them and `-` for an empty one.
    pub fn view(&self, name: &str, columns: &str) -> Vec<String> {
        let cells = |row: BTreeMap<String, String>| {
            columns
                .split(' ')
                .map(|column| if row[column].is_empty() { "-" } else { &row[column] })
                .collect::<Vec<_>>()
                .join(" ")
        };
        self.table(name).into_iter().map(cells).collect()
    }

    /// The bytes of every file in `out` but `run.json` and the report, which name the inputs and the timings.
    pub fn tables(&self) -> Tables {
        let files = walkdir::WalkDir::new(self.path("out")).into_iter().map(|entry| entry.unwrap().into_path());
        let tables =
            files.filter(|path| path.is_file() && !path.ends_with("run.json") && !path.ends_with("report.html"));
        let name = |path: &Path| path.strip_prefix(self.path("out")).unwrap().to_str().unwrap().to_owned();
        Tables(tables.map(|path| (name(&path), fs::read(&path).unwrap())).collect())
    }
}

pub struct Tables(pub BTreeMap<String, Vec<u8>>);

impl Tables {
    #[track_caller]
    pub fn equal(&self, other: &Self, context: &str) {
        assert!(!self.0.is_empty(), "{context}: there are no tables");
        assert_eq!(self.0.keys().collect::<Vec<_>>(), other.0.keys().collect::<Vec<_>>(), "{context}");
        for ((name, own), other) in self.0.iter().zip(other.0.values()) {
            let (own_text, other_text) = (String::from_utf8_lossy(own), String::from_utf8_lossy(other));
            assert!(
                own == other,
                "{context}: {name} differs at {:?}",
                own_text.lines().zip(other_text.lines()).find(|(a, b)| a != b)
            );
        }
    }
}
