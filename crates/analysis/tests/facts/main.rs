//! `Facts`, the transfer functions and the inequality graph, each against brute force.

mod inequalities;
mod prover;
mod samples;
mod sets;
mod transfer;
