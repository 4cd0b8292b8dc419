//! The program that `docs/tutorial.md` builds, taken from that page.

#![allow(unsafe_code, reason = "it calls the code that it compiles")]

include!(concat!(env!("OUT_DIR"), "/tutorial.rs"));
