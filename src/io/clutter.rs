//! The files that archivers, version control, Spark and people leave beside the data.

const NOTES: [&str; 5] = ["README", "LICENSE", "LICENCE", "COPYING", "NOTICE"];
const SYSTEM_FILES: [&str; 5] = ["Thumbs.db", "desktop.ini", "dataset_info.json", "dataset_infos.json", "state.json"];

/// Returns `name` without the first of `endings` that it has, in any letter case.
pub fn strip_ending<'a>(name: &'a [u8], endings: &[&str]) -> Option<&'a [u8]> {
    endings.iter().find_map(|ending| {
        let (stem, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
        end.eq_ignore_ascii_case(ending.as_bytes()).then_some(stem)
    })
}

fn is_any(names: &[&str], name: &[u8]) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
}

pub fn is_clutter_folder(name: &[u8]) -> bool {
    matches!(name, [b'.' | b'_', ..]) && !matches!(name, b"." | b"..")
}

/// Whether the file at `path`, which is relative to an archive or a folder, is passed over.
pub fn is_clutter(path: &[u8]) -> bool {
    let mut parts = path.rsplit(|byte| b"/\\".contains(byte));
    let name = parts.next().unwrap_or_default();
    is_clutter_folder(name)
        || is_any(&NOTES, strip_ending(name, &[".txt", ".md", ".rst"]).unwrap_or(name))
        || is_any(&SYSTEM_FILES, name)
        || parts.any(|folder| is_any(&["__MACOSX", ".git", "_temporary", "_delta_log", "_spark_metadata"], folder))
}
