//! The two vectorisers.

mod common;
pub mod loop_vectorize;
pub mod slp_vectorizer;
