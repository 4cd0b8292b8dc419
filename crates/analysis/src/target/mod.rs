//! What is known of the processor: its features, and what instructions cost.

pub mod cost;
pub mod features;
