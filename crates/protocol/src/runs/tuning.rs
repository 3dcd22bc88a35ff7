//! What Tune adds to a report beside its variants, and the variants as a table.

use serde::{Deserialize, Serialize};

use super::{Define, Report, Setup, VariantState};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tuning {
    /// The variants that meet the constraints.
    pub space: u64,
    /// Those of them that were reached, and those of these whose results come from an earlier tune.
    pub tried: u64,
    pub resumed: u64,
    /// Those that had several values, the most important first.
    pub parameters: Vec<Parameter>,
    /// For an entry with no `tune`, defines that could be tuned.
    pub proposals: Vec<Proposal>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Parameter {
    /// A define's, or `local`.
    pub name: String,
    /// The share of the differences between the times that goes with it, from 0 to 1.
    pub importance: f64,
    pub values: Vec<ParameterValue>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ParameterValue {
    pub value: String,
    /// The least time of any variant with it.
    pub best_ms: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub name: String,
    pub values: Vec<u64>,
}

impl Setup {
    /// Its defines as a host program would pass them.
    pub fn build_options(&self) -> String {
        Vec::from_iter(self.defines.iter().map(Define::option)).join(" ")
    }
}

impl Report {
    /// A row for each variant, and a column for each define.
    pub fn variants_as_csv(&self) -> String {
        let names = Vec::from_iter(
            self.variants.last().iter().flat_map(|it| &it.setup.defines).map(|it| it.name.clone()),
        );
        let figures =
            ["local", "state", "median ms", "minimum ms", "spread ms", "launches", "remark"];
        let mut rows = vec![[names.clone(), figures.map(str::to_owned).to_vec()].concat()];
        for (index, variant) in self.variants.iter().enumerate() {
            let value = |name: &String| {
                variant.setup.defines.iter().find(|it| it.name == *name).map(|it| it.value.clone())
            };
            let state = match variant.state {
                VariantState::Timed => "timed",
                VariantState::Skipped => "skipped",
                VariantState::Rejected => "rejected",
            };
            let times = variant
                .timing
                .as_ref()
                .map(|it| [it.median_ms, it.minimum_ms, it.spread_ms, it.launches.into()]);
            let cells = (names.iter().map(value))
                .chain([
                    variant
                        .setup
                        .local
                        .as_deref()
                        .map(|it| super::text::size(it).replace(" × ", "x")),
                    Some(state.to_owned()),
                ])
                .chain([0, 1, 2, 3].map(|it| times.map(|all| all[it].to_string())))
                .chain([variant.reason.clone().or(self.marks(index))]);
            rows.push(cells.map(Option::unwrap_or_default).collect());
        }
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in rows {
            writer
                .write_record(row.into_iter().map(as_text))
                .expect("the rows are equally long, and go to memory");
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }
}

/// A spreadsheet would take a cell that begins with a sign for a formula.
fn as_text(cell: String) -> String {
    let is_formula =
        cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}") } else { cell }
}
