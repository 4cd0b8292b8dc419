//! Control-flow and data-flow analyses of midge's IR, and its verifier.
