//! Small kernels, with each finding marked on its line.

mod bounds;
mod built_ins;
mod fixture;
mod groups;
mod images;
mod language;
mod races;
mod uninitialized;
mod warnings;
