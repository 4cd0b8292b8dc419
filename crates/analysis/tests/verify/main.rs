//! What the verifier accepts and what it refuses.

mod edits;
