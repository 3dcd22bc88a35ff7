//! The front end through its public interface.

mod body_edits;
mod cases;
mod diagnostics;
mod fixture;
mod limits;
mod queries;
