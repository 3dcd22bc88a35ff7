//! What Profile adds to a report.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Location, text};

/// The counts are those of the source as it is written, over the whole launch.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Profile {
    pub model: GpuModel,
    /// The groups that were simulated. The counts are scaled from these to all `groups`.
    pub simulated_groups: u64,
    pub groups: u64,
    /// False if one of them was too long to simulate to its end. The counts then cover only a part of its work.
    pub is_complete: bool,
    /// The bytes that the kernel asks for.
    pub global_bytes_read: u64,
    pub global_bytes_written: u64,
    pub local_bytes: u64,
    pub flops: u64,
    /// The costliest first.
    pub lines: Vec<Line>,
    /// `None` without a time, or without complete counts.
    pub roofline: Option<Roofline>,
    pub patterns: Vec<Pattern>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GpuModel {
    /// Such as "an NVIDIA GPU".
    pub name: String,
    /// Whether it stands in for a device or target that is no known GPU.
    pub is_assumed: bool,
    pub warp_width: u64,
    pub sector_bytes: u64,
    /// 0 if local memory has none.
    pub banks: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub location: Location,
    pub text: String,
    /// Its estimated share of the kernel's cost, from 0 to 1.
    pub cost: f64,
    /// How often a work-item ran it.
    pub executions: u64,
    pub flops: u64,
    /// Of global memory.
    pub transactions: u64,
    pub fewest_transactions: u64,
    /// The passes through local memory for each that would do. `None` if it has no such access.
    pub bank_conflicts: Option<f64>,
    /// The share of its warps' work-items that ran it, from 0 to 1.
    pub active: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Roofline {
    /// The bytes that the kernel asks for, over its time.
    pub gigabytes_per_second: f64,
    pub gigaflops: f64,
    /// The estimated bytes that come from global memory or go there: whole sectors, once for each group.
    pub moved_bytes: u64,
    pub peaks: Peaks,
    /// Whether most of its arithmetic is with `double`.
    pub is_double: bool,
    pub bound: Bound,
}

/// The most that a device was measured to do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Peaks {
    pub gigabytes_per_second: f64,
    pub local_gigabytes_per_second: f64,
    pub gigaflops: f64,
    pub double_gigaflops: Option<f64>,
    /// The time of a kernel that does nothing.
    pub launch_ms: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bound {
    Memory,
    LocalMemory,
    Arithmetic,
    LaunchOverhead,
    TooFewGroups,
    /// No limit explains much of the time.
    #[default]
    Unclear,
}

/// The addresses that one warp touches in a finding.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Pattern {
    /// An index into the report's problems.
    pub problem: usize,
    pub is_local: bool,
    /// The byte at which each active work-item's access begins.
    pub offsets: Vec<u64>,
    /// The bytes of each access.
    pub size: u64,
}

impl Profile {
    /// Says which figures are counted, and which are estimated.
    pub fn method(&self) -> String {
        let groups = text::counted(self.groups, "work-group");
        let counts = match self.simulated_groups {
            _ if !self.is_complete => {
                "The counts are too low, as a work-group was too long to simulate to its end."
                    .to_owned()
            }
            all if all == self.groups => format!("Counted in all {groups}."),
            some => format!("Counted in {} of {groups}, and scaled to all.", text::count(some)),
        };
        format!("{counts} Costs and the bound are estimates. {}", self.model)
    }

    pub fn totals(&self) -> String {
        let [read, written, local] =
            [self.global_bytes_read, self.global_bytes_written, self.local_bytes].map(text::bytes);
        format!(
            "reads {read} · writes {written} · local {local} · {} flops",
            text::rounded(self.flops as f64)
        )
    }
}

impl Roofline {
    /// For the type that the kernel computes with.
    pub fn peak_gigaflops(&self) -> f64 {
        self.peaks.double_gigaflops.filter(|_| self.is_double).unwrap_or(self.peaks.gigaflops)
    }
}

impl fmt::Display for Roofline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [bytes, peak_bytes, flops, peak_flops] = [
            self.gigabytes_per_second,
            self.peaks.gigabytes_per_second,
            self.gigaflops,
            self.peak_gigaflops(),
        ]
        .map(text::rate);
        write!(f, "{bytes} GB/s asked for, peak {peak_bytes} · {flops} GFLOP/s, peak {peak_flops}")
    }
}

/// A sentence.
impl fmt::Display for GpuModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let GpuModel { name, is_assumed, warp_width, sector_bytes, banks } = self;
        let start = if *is_assumed {
            "This device is no GPU that we know, so the counts assume"
        } else {
            "The counts are for"
        };
        let banks = if *banks == 0 { "no banks".to_owned() } else { format!("{banks} banks") };
        write!(
            f,
            "{start} {name}: warps of {warp_width}, sectors of {sector_bytes} bytes and {banks}."
        )
    }
}

impl Line {
    /// Its figures in words, without those that say nothing.
    pub fn figures(&self) -> Vec<String> {
        let number = |it: u64| text::rounded(it as f64);
        let mut figures = vec![format!("ran {} times", number(self.executions))];
        figures.extend((self.flops > 0).then(|| format!("{} flops", number(self.flops))));
        figures.extend((self.transactions > 0).then(|| {
            format!(
                "{} transactions, at best {}",
                number(self.transactions),
                number(self.fewest_transactions)
            )
        }));
        figures.extend(self.bank_conflicts.map(|it| match it {
            ..1.05 => "no bank conflicts".to_owned(),
            _ => format!("{}-way bank conflicts", text::rate(it)),
        }));
        figures.push(format!("{} active", text::percent(self.active)));
        figures
    }
}
