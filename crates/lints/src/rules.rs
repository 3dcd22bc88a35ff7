//! One file for each rule. Its doc comment is the user's manual.

pub(crate) mod bool_buffer;
pub(crate) mod constant_index;
pub(crate) mod device_limit;
pub(crate) mod divergent_barrier;
pub(crate) mod double_promotion;
pub(crate) mod index_out_of_range;
pub(crate) mod lock_step;
pub(crate) mod misaligned_vector;
pub(crate) mod missing_barrier;
pub(crate) mod narrow_product;
pub(crate) mod printf_format;
pub(crate) mod racy_update;
pub(crate) mod racy_write;
pub(crate) mod undefined_sampler;
pub(crate) mod uninitialized;
pub(crate) mod unused;
pub(crate) mod vector_cast_comma;
