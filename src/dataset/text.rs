//! Copies the lines of JSON Lines, CSV or plain text that one side takes, and compresses them on all workers.

use std::io::{BufRead, Write};

use anyhow::Result;
use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use super::{
    marks::Mark,
    output::{CopyFile, Side},
};
use crate::{
    io::{
        Stream,
        rows::{Syntax, each_line},
        stream::{Compression, Effort},
    },
    runtime::Backlog,
};

const MEMBER_BYTES: usize = 4 << 20;

pub(super) fn copy(
    mut stream: Stream,
    compression: Option<Compression>,
    syntax: Syntax,
    marks: impl BufRead,
    mut out: &CopyFile,
) -> Result<()> {
    let encoding = Encoding::for_bom(stream.want(3)).map(|(encoding, _)| encoding);
    let mut text = Vec::from(if encoding.is_some() { "\u{FEFF}" } else { "" });
    let (mut members, size) = (Backlog::new(out.runtime), out.runtime.buffer_bytes().min(MEMBER_BYTES));
    let (mut marks, mut number, survey, side) = (marks.bytes(), 0, out.survey, out.side);
    let mut send = |text: Vec<u8>, is_last: bool| {
        members.push(move || {
            let bytes = encoded(text, encoding.unwrap_or(UTF_8));
            match compression {
                Some(compression) => compression.compress(&bytes, Effort::Usual),
                None => Ok(bytes),
            }
        });
        members.wait_until(if is_last { 0 } else { out.most_pieces() }, |member| Ok(out.write_all(&member)?))
    };
    each_line(&mut stream.into_text(), syntax.terminator(), |line| {
        let mark = Mark(marks.next().transpose()?.unwrap_or_default());
        number += 1;
        match side {
            Side::Removed if number == survey.header_line => {
                push_with_cell(line, syntax, &survey.reason_column, &mut text)
            }
            _ if !side.takes(mark) => {}
            Side::Removed if !mark.continues() => {
                push_with_reason(line, syntax, mark, &survey.reason_column, &mut text)
            }
            _ => text.extend_from_slice(line),
        }
        if text.len() >= size - size / 8 {
            send(std::mem::replace(&mut text, Vec::with_capacity(size)), false)?;
        }
        Ok(())
    })?;
    send(text, true)
}

/// Turns whole lines back into the encoding that they were read from.
fn encoded(text: Vec<u8>, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_8 {
        return text;
    }
    let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
    String::from_utf8_lossy(&text).encode_utf16().flat_map(order).collect()
}

fn push_with_reason(line: &[u8], syntax: Syntax, mark: Mark, column: &str, out: &mut Vec<u8>) {
    let reason = mark.reason().name();
    let Syntax::JsonLines(terminator) = syntax else { return push_with_cell(line, syntax, reason, out) };
    match line.trim_ascii_end().strip_suffix(b"}").filter(|_| !mark.is_unparsable()) {
        Some(members) => {
            let comma = if members.trim_ascii_end().ends_with(b"{") { "" } else { "," };
            out.extend_from_slice(members);
            _ = write!(out, "{comma}\"{column}\":\"{reason}\"}}");
        }
        None => {
            _ = write!(
                out,
                "{}",
                serde_json::json!({ "unparsable": String::from_utf8_lossy(line.trim_ascii()), column: reason })
            )
        }
    }
    out.push(terminator);
}

/// Plain lines get the cell after a tab.
fn push_with_cell(line: &[u8], syntax: Syntax, cell: &str, out: &mut Vec<u8>) {
    let (cells, end) = line.split_at(line.iter().rposition(|byte| !b"\r\n".contains(byte)).map_or(0, |last| last + 1));
    let separator = if let Syntax::Csv(layout) = syntax { layout.separator } else { b'\t' };
    for part in [cells, &[separator], cell.as_bytes(), if end.is_empty() { b"\n" } else { end }] {
        out.extend_from_slice(part);
    }
}
