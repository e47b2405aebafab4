//! The result folder, which appears whole or not at all.
//!
//! Results are written to a hidden folder beside it, which also holds the lock, and are swapped in at the end.

use std::{
    ffi::OsString,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use hashbrown::HashSet;
use parking_lot::Mutex;

use super::record::RUN_RECORD;
use crate::{
    error::usage,
    io::sync_folder,
    snapshot::{MANIFEST, is_snapshot},
    text::shown,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Contents {
    Tables,
    Snapshot,
}

pub struct ResultFolder {
    /// Absolute, with links resolved.
    pub out: PathBuf,
    contents: Contents,
    staging: PathBuf,
    /// The locked file, until the folder is committed or abandoned.
    claim: Mutex<Option<File>>,
}

impl ResultFolder {
    pub fn claim(given: &Path, contents: Contents) -> Result<Self> {
        let unwritable = || format!("cannot write the results to {} (choose another --out)", shown(given));
        let out = resolve(given).with_context(unwritable)?;
        let name = out
            .file_name()
            .filter(|_| std::env::current_dir().is_ok_and(|here| !here.starts_with(&out)) && !is_mount_point(&out));
        let name = name
            .ok_or_else(|| usage!("--out {} cannot be replaced as a whole: name a folder inside it", shown(given)))?;
        check_replaceable(&out, contents)?;
        let staging = out.with_file_name([".".as_ref(), name, ".partial".as_ref()].into_iter().collect::<OsString>());
        let Some(claim) = take_lock(&staging).with_context(unwritable)? else {
            bail!("another run is writing to {}: wait for it to end, or choose another --out", shown(given));
        };
        let folder = Self { out, contents, staging, claim: Some(claim).into() };
        folder.start().with_context(unwritable)?;
        Ok(folder)
    }

    /// Clears what a killed run left, after putting back any results that it had moved aside.
    fn start(&self) -> io::Result<()> {
        if !self.out.exists() && self.staging.join("old").exists() {
            fs::rename(self.staging.join("old"), &self.out)?;
        }
        self.clear();
        fs::create_dir(self.new_results())
    }

    fn clear(&self) {
        for name in ["new", "old"] {
            _ = fs::remove_dir_all(self.staging.join(name));
        }
    }

    /// Where the job writes.
    pub fn new_results(&self) -> PathBuf {
        self.staging.join("new")
    }

    pub fn commit(&self) -> Result<()> {
        let claim = self.claim.lock();
        anyhow::ensure!(claim.is_some(), "the job was interrupted");
        check_replaceable(&self.out, self.contents)?;
        // The files are on the disk already. Their names must be too, before the swap lets go of the earlier results.
        sync_folder(&self.new_results());
        self.swap().with_context(|| format!("cannot put the results in {}", shown(&self.out)))?;
        self.out.parent().into_iter().chain([&*self.staging]).for_each(sync_folder);
        Ok(())
    }

    fn swap(&self) -> io::Result<()> {
        let (new, old) = (self.new_results(), self.staging.join("old"));
        let Ok(earlier) = self.out.metadata() else { return fs::rename(new, &self.out) };
        fs::set_permissions(&new, earlier.permissions())?;
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            if renameat_with(CWD, &new, CWD, &self.out, RenameFlags::EXCHANGE).is_ok() {
                return Ok(());
            }
        }
        // Network file systems cannot exchange.
        fs::rename(&self.out, &old)?;
        fs::rename(new, &self.out).inspect_err(|_| _ = fs::rename(old, &self.out))
    }

    /// Removes all that is not committed, and lets go of the lock.
    pub fn release(&self) {
        let mut claim = self.claim.lock();
        if claim.is_some() {
            self.clear();
            _ = fs::remove_file(self.staging.join("lock"));
            _ = fs::remove_dir(&self.staging);
            *claim = None;
        }
    }
}

impl Drop for ResultFolder {
    fn drop(&mut self) {
        self.release();
    }
}

/// Returns the absolute path that `given` leads to, which need not exist yet. A link is followed even if it dangles.
pub(super) fn resolve(given: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = std::path::absolute(given)?;
    for _ in 0..MOST_LINKS {
        if let Ok(existing) = path.canonicalize() {
            return Ok(existing);
        }
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::NotFound)?;
        match parent.join(name).read_link() {
            Ok(target) => path = parent.join(target),
            Err(_) => return Ok(resolve(parent)?.join(name)),
        }
    }
    Err(io::Error::other("its links form a loop"))
}

#[cfg(unix)]
fn identity(metadata: io::Result<fs::Metadata>) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    metadata.ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn identity(metadata: io::Result<fs::Metadata>) -> Option<(u64, u64)> {
    metadata.ok().map(|_| (0, 0))
}

fn is_mount_point(folder: &Path) -> bool {
    let device = |path: &Path| identity(path.metadata()).map(|(device, _)| device);
    folder.is_dir() && device(folder) != folder.parent().and_then(device)
}

/// Returns `None` if a living run holds it.
fn take_lock(staging: &Path) -> io::Result<Option<File>> {
    let path = staging.join("lock");
    fs::create_dir_all(staging)?;
    let file = File::create(&path)?;
    match file.try_lock() {
        // A run that has just ended may have removed the file that we opened.
        Ok(()) => Ok((identity(file.metadata()) == identity(path.metadata())).then_some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        // Some cluster file systems have no locks.
        Err(TryLockError::Error(error)) if error.kind() == io::ErrorKind::Unsupported => Ok(Some(file)),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// An earlier result lists its own files, and may hold no others.
fn check_replaceable(out: &Path, contents: Contents) -> Result<()> {
    #[derive(serde::Deserialize)]
    struct Listing {
        format: String,
        files: Vec<String>,
    }
    if !out.exists() {
        return Ok(());
    }
    if !out.is_dir() {
        return Err(usage!("--out {} is a file: name a folder", shown(out)));
    }
    if contents == Contents::Tables && is_snapshot(out) {
        return Err(usage!("--out {} is a snapshot, which tables would replace: choose another folder", shown(out)));
    }
    let listing = [RUN_RECORD, MANIFEST]
        .iter()
        .find_map(|name| serde_json::from_slice::<Listing>(&fs::read(out.join(name)).ok()?).ok());
    let ours = listing
        .filter(|listing| listing.format.starts_with("robocensus-"))
        .map(|listing| listing.files)
        .unwrap_or_default();
    let files: HashSet<_> = ours.iter().map(Path::new).collect();
    // A filter makes its two folders even if they stay empty.
    let folders: HashSet<_> =
        files.iter().flat_map(|file| file.ancestors().skip(1)).chain(["kept", "removed"].map(Path::new)).collect();
    for entry in walkdir::WalkDir::new(out).min_depth(1) {
        let entry = entry.with_context(|| format!("cannot read {} (choose another --out)", shown(out)))?;
        let name = entry.path().strip_prefix(out)?;
        let is_ours =
            if entry.file_type().is_dir() { &folders } else { &files }.contains(Path::new(&*name.to_string_lossy()));
        if entry.file_name() != ".DS_Store" && !is_ours {
            let name = shown(name);
            return Err(usage!(
                "--out {} holds {name}, which robocensus did not write: move it, or choose another folder",
                shown(out)
            ));
        }
    }
    Ok(())
}
