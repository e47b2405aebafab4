//! The reference page of the tables, which is made from their declarations.

use strum::VariantArray;

use super::{Column, Kind, Table};

const INTRODUCTION: &str = "# Tables

<!-- Written by `robocensus list tables` from the files in src/tables/schema. Edit those. -->

This page lists every column. [Verdicts](verdicts.md) explains what they rest on, and [Commands](commands.md#the-result-folder) \
describes the files in which they are stored.
";

/// Each heading stands before the first of its tables.
const HEADINGS: [(Table, &str); 5] = [
    (Table::Hosts, "Tables of scan"),
    (Table::Changes, "Tables of diff"),
    (Table::Trend, "Tables of trend"),
    (Table::Reasons, "Tables of filter"),
    (Table::Errors, "Tables of all jobs"),
];

pub fn reference_page() -> String {
    let mut page = String::from(INTRODUCTION);
    for &table in Table::VARIANTS {
        page.extend(HEADINGS.iter().filter(|it| it.0 == table).map(|(_, heading)| format!("\n## {heading}\n")));
        let (about, columns) = table.describe();
        page += &format!("\n### {}\n\n{}\n\n| Columns | Type | Meaning |\n|---|---|---|\n", table.name(), about.trim());
        page.extend(columns.chunk_by(|_, next| next.meaning.is_empty()).map(row));
    }
    page
}

/// Returns one row of Markdown for columns that share their meaning.
fn row(columns: &[Column]) -> String {
    let (names, mut types) =
        (columns.iter().map(|column| format!("`{}`", column.name)).collect::<Vec<_>>(), Vec::new());
    for name in columns.iter().map(|column| type_name(column.kind)) {
        if !types.contains(&name) {
            types.push(name);
        }
    }
    format!("| {} | {} | {} |\n", names.join(", "), types.join(", "), columns[0].meaning.trim())
}

fn type_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Label => "text",
        Kind::Flag => "boolean",
        other => other.into(),
    }
}
