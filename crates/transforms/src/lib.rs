//! The optimisation passes of midge.
