//! CSV as spreadsheets save it: commas, semicolons or tabs, and perhaps a title above the header.

use super::entry::{Entry, Field, Label, Read, label, plain, unit};
use csv::{Reader, ReaderBuilder, StringRecord, Trim};
use std::collections::BTreeSet;

const ROWS_ABOVE_HEADER: usize = 30;
const SUMS: [&str; 9] =
    ["total", "totals", "grandtotal", "subtotal", "sum", "average", "合计", "总计", "小计"];

/// `None` for text with no header.
pub fn read(text: &str) -> Option<Read> {
    [b',', b';', b'\t', b'|'].into_iter().find_map(|delimiter| {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
        let mut reader = builder.from_reader(text.as_bytes());
        let header =
            reader.records().take(ROWS_ABOVE_HEADER).flatten().find(|row| is_header(row, text))?;
        Some(rows(reader, &header, text, delimiter))
    })
}

fn is_header(row: &StringRecord, text: &str) -> bool {
    let has = |field| row.iter().filter_map(label).any(|(it, _)| it == field);
    // A comment or a flow mapping in YAML may list x and y as well.
    let is_yaml = row
        .iter()
        .any(|cell| cell.contains([':', '{']) || cell.contains('[') != cell.contains(']'));
    let has_keys = || text.lines().any(|line| !line.starts_with('#') && line.contains([':', '[']));
    has(Field::X) && has(Field::Y) && !is_yaml && !(row[0].starts_with('#') && has_keys())
}

fn rows(mut reader: Reader<&[u8]>, header: &StringRecord, text: &str, delimiter: u8) -> Read {
    let mut labels: Vec<Option<Label>> = header.iter().map(label).collect();
    let is_name = |field| matches!(field, Field::Name | Field::Aliases | Field::Id);
    let ignored: Vec<&str> =
        header.iter().filter(|it| !it.is_empty() && label(it).is_none()).collect();
    let named = labels.iter().flatten().any(|(field, _)| is_name(*field));
    if !named && !ignored.iter().all(|heading| heading.eq_ignore_ascii_case("z")) {
        return Err(format!("no column is headed \"name\"; there are {ignored:?}"));
    }
    let left_out = format!("These columns are left out: {ignored:?}.");
    let mut notes = BTreeSet::from_iter((!ignored.is_empty()).then_some(left_out));

    let (mut entries, mut line, mut counted) = (Vec::new(), 1, 0);
    for row in reader.records() {
        let row = row.map_err(|error| error.to_string())?;
        // The reader's own count is from before the line ends that it skips.
        let from = row.position().map_or(counted, |position| position.byte() as usize);
        let start = text.len() - text[from..].trim_start_matches(['\r', '\n']).len();
        line += text[counted..start].replace("\r\n", "\n").matches(['\r', '\n']).count();
        counted = start;

        let filled = row.iter().filter(|cell| !cell.is_empty()).count();
        if filled == 0 || row == *header || row.len() == 1 && row[0].starts_with('#') {
            continue;
        }
        if entries.is_empty()
            && row.iter().all(|cell| plain(cell).is_empty() || unit(cell).is_some())
        {
            for (label, cell) in labels.iter_mut().zip(&row) {
                *label = label.map(|(field, given)| (field, unit(cell).or(given)));
            }
            continue;
        }
        if row.iter().find(|cell| !cell.is_empty()).is_some_and(|it| SUMS.contains(&&*plain(it))) {
            notes.insert(format!("Line {line} is taken for a sum, and left out."));
            continue;
        }
        if row.iter().skip(labels.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "line {line} has more cells than the header; put quotes around a cell that holds {:?}",
                char::from(delimiter)
            ));
        }
        let cells = labels.iter().zip(&row).filter(|(_, cell)| !cell.is_empty());
        let cells: Vec<_> =
            cells.filter_map(|(label, cell)| Some(((*label)?, cell.to_owned()))).collect();
        if named && !cells.iter().any(|((field, _), _)| is_name(*field)) {
            return Err(format!("line {line} has no name"));
        }
        entries.push(Entry { at: format!("line {line}"), cells, decimal_comma: delimiter == b';' });
    }
    Ok(("CSV", entries, notes))
}
