//! Compiles a C dependency, and uses a crate that the program uses too.

use std::process::Command;

fn main() {
    let folder = std::env::var("OUT_DIR").unwrap();
    let run = |line: String| assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    run(format!("cc -fPIC -c -DSIX={} twice.c -o {folder}/twice.o", sums::total(&[1, 2, 3])));
    run(format!("ar rc {folder}/libtwice.a {folder}/twice.o"));
    println!("cargo::rustc-check-cfg=cfg(flagged)");
    println!("cargo::rustc-link-search={folder}\ncargo::rustc-link-lib=static=twice\ncargo::rerun-if-changed=twice.c");
}
