//! `Facts`, the transfer functions and the inequality graph, each against brute force.

mod inequalities;
mod samples;
mod sets;
mod transfer;
