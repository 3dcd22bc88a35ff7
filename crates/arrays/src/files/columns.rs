//! Which of a file's named columns or fields holds each number of an element.

use crate::{Lane, Type};

/// For each lane, the index of its column. A column is named like a lane, `position.x`, or by its index in a field,
/// `position[0]`. Columns that no lane wants are left out.
///
/// Gives `None` if the names say nothing about the element, so that only their order can count.
pub(super) fn by_name(names: &[String], element: &Type) -> Result<Option<Vec<usize>>, String> {
    let lanes = element.lanes();
    let mut found = find_all(names, &lanes, |left, right| left == right);
    if found.contains(&None) {
        found = find_all(names, &lanes, str::eq_ignore_ascii_case);
    }
    let Some(missing) = found.iter().position(Option::is_none) else {
        return Ok(Some(found.into_iter().flatten().collect()));
    };
    // NumPy calls fields f0, f1 and so on when nobody names them.
    let is_unnamed = |name: &String| {
        without_indices(name).strip_prefix('f').is_some_and(|it| it.parse::<u32>().is_ok())
    };
    let has_names = matches!(element, Type::Record(_)) && !names.iter().all(is_unnamed);
    if !has_names && found.iter().all(Option::is_none) {
        return Ok(None);
    }
    let mut offered: Vec<String> = names.iter().map(|it| without_indices(it)).collect();
    offered.dedup();
    Err(format!(
        "has nothing that fits `{}` of {element}. It has {}. Give them the kernel's names and lengths",
        lanes[missing].name(),
        offered.join(", ")
    ))
}

fn find_all(
    names: &[String],
    lanes: &[Lane],
    is_same: fn(&str, &str) -> bool,
) -> Vec<Option<usize>> {
    let fields: Vec<String> = names.iter().map(|it| without_indices(it)).collect();
    let mut found = Vec::new();
    for group in lanes.chunk_by(|a, b| a.field == b.field) {
        let field = group[0].field.trim_start_matches('.');
        let columns: Vec<usize> = (0..names.len())
            .filter(|&it| !field.is_empty() && is_same(&fields[it], field))
            .collect();
        // A vector of three may come with its padding.
        let is_whole = columns.len() == group.len() || (columns.len(), group.len()) == (4, 3);
        found.extend(group.iter().enumerate().map(|(index, lane)| {
            let exact = names.iter().position(|it| !it.is_empty() && is_same(it, lane.name()));
            exact.or_else(|| is_whole.then(|| columns[index]))
        }));
    }
    found
}

/// `position` for `position[2]`.
fn without_indices(name: &str) -> String {
    name.split(['[', ']']).step_by(2).collect()
}
