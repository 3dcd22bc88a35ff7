//! The quick sample of the corpus command, and the tests that need clang or real kernels.

mod overloads;
mod properties;
mod sample;
mod simulation;
