//! The pipeline and parallel schedule of the midge optimiser.
