//! CSV and TSV, as programs and spreadsheets write them.
//!
//! The numbers begin at the first row that has one. The row of words above it is the header, and anything higher up
//! is a title. Empty rows and columns, comments after `#` and a data frame's unnamed index are dropped. Nothing else
//! is skipped: a cell that is missing or is no number is an error that names its line.

mod numbers;

use std::io::{self, Write};

use self::numbers::Notation;
use super::columns;
use crate::{Array, Lane, Type, number::Encoding};

struct Row {
    line: u64,
    cells: csv::StringRecord,
}

pub(super) fn read(text: &str, element: &Type) -> Result<Array, String> {
    let delimiter = delimiter(text);
    let rows = rows(text, delimiter)?;
    let first = rows
        .iter()
        .position(|row| row.cells.iter().any(numbers::is_data))
        .ok_or("has no numbers")?;
    let (above, data) = rows.split_at(first + usize::from(is_numbered_header(&rows[first])));
    let header = above.last().filter(|it| is_header(it, data));
    let (columns, is_by_name) = choose_columns(header, data, element)?;
    if delimiter == b',' && header.is_none() && has_decimal_commas(above, data) {
        return Err(format!(
            "has one heading, but two numbers on line {}. If the comma is a decimal mark, write a point; if not, \
             give each column a heading",
            data[0].line
        ));
    }

    let cells =
        || data.iter().flat_map(|row| columns.iter().map(move |&it| (row, it, row.cell(it))));
    let notation = Notation::of(cells().map(|it| it.2), delimiter);
    let lanes = element.lanes();
    let count = data.len() * columns.len();
    if !count.is_multiple_of(lanes.len())
        || lanes.len() > 1 && !is_by_name && !fits(columns.len(), lanes.len())
    {
        let (rows, columns) = (data.len(), columns.len());
        return Err(format!(
            "has {rows} rows of {columns} numbers, but each {element} takes {}",
            lanes.len()
        ));
    }
    let mut array = Array::zeroed(element, count / lanes.len())?;
    for (index, (row, column, cell)) in cells().enumerate() {
        let lane = &lanes[index % lanes.len()];
        let number = notation.parse(cell, lane.scalar);
        let number = number.map_err(|why| {
            format!("{why} on line {}, column {}{}", row.line, column + 1, why.advice())
        })?;
        lane.scalar
            .write(number, &mut array.bytes[index / lanes.len() * array.stride + lane.offset..]);
    }
    Ok(array.with_width(Some(columns.len() / lanes.len()).filter(|&it| it > 1 && data.len() > 1)))
}

/// A row holds whole elements, or a single column holds their numbers in turn.
fn fits(columns: usize, lanes: usize) -> bool {
    columns == 1 || columns.is_multiple_of(lanes)
}

impl Row {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default()
    }

    /// The number of cells, without the empty ones at the end.
    fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&it| !self.cell(it).is_empty()).map_or(0, |last| last + 1)
    }
}

/// The first of these that parts the last line of numbers outside quotes. A comma comes late, as it may be a decimal mark.
fn delimiter(text: &str) -> u8 {
    let has_digit =
        |line: &&str| line.contains(|it: char| it.is_ascii_digit()) && !line.starts_with('#');
    let last = text.rsplit(['\n', '\r']).map(str::trim).find(has_digit).unwrap_or_default();
    let is_used = |mark: &u8| last.split('"').step_by(2).any(|it| it.contains(*mark as char));
    let stated = text.strip_prefix("sep=").and_then(|it| it.bytes().next());
    stated.or_else(|| b"\t;|, ".iter().copied().find(is_used)).unwrap_or(b',')
}

fn rows(text: &str, delimiter: u8) -> Result<Vec<Row>, String> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut rows = Vec::new();
    let (mut line, mut counted) = (1, 0);
    for record in builder.from_reader(text.as_bytes()).into_records() {
        let mut cells =
            record.map_err(|error| format!("is not a table that can be read: {error}"))?;
        // The reader's own line numbers are those of the blank lines before a record.
        let start = cells.position().map_or(0, |it| it.byte() as usize);
        let start = text.len() - text[start..].trim_start_matches(['\r', '\n']).len();
        line += text[counted..start].replace("\r\n", "\n").matches(['\r', '\n']).count() as u64;
        counted = start;
        if delimiter == b' ' {
            cells = cells.iter().filter(|it| !it.is_empty()).collect();
        }
        let row = Row { line, cells };
        let is_comment = row.cell(0).starts_with('#') && !numbers::is_data(row.cell(0));
        // NumPy writes its header as a comment.
        if is_comment
            && !rows.iter().any(|it: &Row| it.cells.iter().any(numbers::is_data))
            && !row.cells.iter().any(numbers::is_data)
        {
            let names = row.cells.iter().map(|it| it.trim_start_matches(['#', ' ']));
            rows.push(Row { line, cells: names.filter(|it| !it.is_empty()).collect() });
        } else if row.width() > 0 && !is_comment && !row.cell(0).starts_with("sep=") {
            rows.push(row);
        }
    }
    Ok(rows)
}

/// A data frame whose columns have no names begins with `,0,1,2`.
fn is_numbered_header(row: &Row) -> bool {
    row.cell(0).is_empty()
        && row.cells.iter().skip(1).enumerate().all(|(index, it)| it == index.to_string())
}

/// A title is narrower than the numbers below it.
fn is_header(row: &Row, data: &[Row]) -> bool {
    data.first().is_some_and(|first| row.width() >= first.width())
}

/// One heading above rows such as `1,5`, which a spreadsheet in a language with decimal commas writes for 1.5.
fn has_decimal_commas(above: &[Row], data: &[Row]) -> bool {
    let is_split = |row: &Row| {
        row.width() <= 2
            && !row.cell(0).contains('.')
            && row.cell(1).bytes().all(|it| it.is_ascii_digit())
    };
    above.last().is_some_and(|it| it.cells.len() == 1)
        && data.iter().all(is_split)
        && data.iter().any(|it| it.width() == 2)
}

/// The columns to read from each row, in order, and whether they were chosen by name.
fn choose_columns(
    header: Option<&Row>,
    data: &[Row],
    element: &Type,
) -> Result<(Vec<usize>, bool), String> {
    let width = data.iter().map(Row::width).max().unwrap_or(0);
    let is_index = |column: usize| {
        let counts_rows = |start: usize| {
            data.iter().zip(start..).all(|(row, it)| row.cell(column) == it.to_string())
        };
        let is_unnamed = header.is_some_and(|it| matches!(it.cell(column), "" | "Unnamed: 0"));
        column == 0 && is_unnamed && (counts_rows(0) || counts_rows(1))
    };
    let is_named = |column: usize| header.is_some_and(|it| !it.cell(column).is_empty());
    let is_used = |column: &usize| {
        !is_index(*column)
            && (is_named(*column) || data.iter().any(|it| !it.cell(*column).is_empty()))
    };
    let columns: Vec<usize> =
        (0..width.max(header.map_or(0, Row::width))).filter(is_used).collect();
    let Some(header) = header else { return Ok((columns, false)) };
    if let Some(&unnamed) = columns.iter().find(|&&it| !is_named(it)) {
        let line =
            data.iter().find(|it| !it.cell(unnamed).is_empty()).map_or(header.line, |it| it.line);
        return Err(format!(
            "has a cell without a heading on line {line}, column {}. Name the column or remove it",
            unnamed + 1
        ));
    }
    let names: Vec<String> = columns.iter().map(|&it| header.cell(it).to_owned()).collect();
    Ok(match columns::by_name(&names, element)? {
        Some(chosen) => (chosen.into_iter().map(|it| columns[it]).collect(), true),
        None => (columns, false),
    })
}

/// An element with several numbers takes a row, under a header. Scalars keep their rows, or make one column.
pub(super) fn write(file: &mut dyn Write, array: &Array, delimiter: u8) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(file);
    let lanes = &array.lanes;
    let in_row = match array.element {
        Type::Scalar(_) => array.width.unwrap_or(1),
        _ => {
            writer.write_record(lanes.iter().map(Lane::name))?;
            1
        }
    };
    for first in (0..array.count()).step_by(in_row) {
        let numbers =
            (first..first + in_row).flat_map(|index| lanes.iter().map(move |lane| (index, lane)));
        writer.write_record(
            numbers.map(|(index, lane)| lane.scalar.format(array.get(index, lane))),
        )?;
    }
    writer.flush()
}
