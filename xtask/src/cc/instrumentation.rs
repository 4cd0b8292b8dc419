//! The options that make clang add code of its own.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::{complaints, write_program};
use crate::process;

/// Options, and a symbol or section that shows that they were honoured.
const HONOURED: [(&str, &str); 13] = [
    ("-fsanitize=address", "__asan_init"),
    ("-fsanitize=thread", "__tsan_init"),
    ("-fsanitize-coverage=trace-pc", "__sanitizer_cov_trace_pc"),
    ("-fexperimental-sanitize-metadata=all", "sanmd_covered"),
    ("-fprofile-arcs", "llvm_gcov_init"),
    ("-fprofile-generate", "__llvm_prf_cnts"),
    ("-fprofile-instr-generate", "__llvm_prf_cnts"),
    ("-fmemory-profile", "__memprof_init"),
    ("-fpseudo-probe-for-profiling", ".pseudo_probe"),
    ("-finstrument-functions", "__cyg_profile_func_exit"),
    ("-finstrument-function-entry-bare", "__cyg_profile_func_enter_bare"),
    ("-pg", "mcount"),
    ("-fxray-instrument -fxray-instruction-threshold=1", "xray_instr_map"),
];

const REFUSED: [&str; 3] =
    ["-fcs-profile-generate", "-fprofile-generate-cold-function-coverage", "-fmemory-profile-use=main.c"];

pub fn each_is_honoured_reproducibly_or_refused(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    for (options, sign) in HONOURED {
        let words: &Vec<_> = &options.split(' ').collect();
        let object = || {
            process::run(cmd!(shell, "{midge} cc -O2 {words...} -c twice.c"))?;
            anyhow::Ok(shell.read_binary_file("twice.o")?)
        };
        let first = object()?;
        ensure!(String::from_utf8_lossy(&first).contains(sign), "`{options}` leaves no {sign}");
        ensure!(first == object()?, "`{options}` gives another object each time");
    }
    for option in REFUSED {
        let said = complaints(cmd!(shell, "{midge} cc -O2 {option} -c main.c"))?;
        let name = option.split('=').next().unwrap_or(option);
        ensure!(said.contains(&format!("cannot honour `{name}`")) && !shell.path_exists("main.o"), "{said}");
    }
    Ok(())
}

/// Waves of threads, and an `ifunc` whose resolver runs before there are thread-local variables.
const THREADS: &str = r#"#include <pthread.h>
static volatile int sink;
void work(void) { sink++; }
static void (*resolve(void))(void) { return work; }
void chosen(void) __attribute__((ifunc("resolve")));
static void *run(void *unused) {
    for (int i = 0; i < 100000; i++) chosen();
    return 0;
}
int main(void) {
    pthread_t threads[8];
    for (int wave = 0; wave < 3; wave++) {
        for (int i = 0; i < 8; i++) pthread_create(&threads[i], 0, run, 0);
        for (int i = 0; i < 8; i++) pthread_join(threads[i], 0);
    }
}
"#;

pub fn counters_are_exact_in_threads_and_work_before_loading_ends(shell: &Shell, midge: &Path) -> Result<()> {
    shell.write_file("threads.c", THREADS)?;
    for option in ["--midge-coverage", "--profile-generate"] {
        process::run(cmd!(shell, "{midge} cc -O2 -static {option} threads.c -o counting"))?;
        process::run(cmd!(shell, "./counting").env_remove("MIDGE_PROFILE").env_remove("MIDGE_COVERAGE"))?;
    }
    let lines = shell.read_file("lcov.info")?;
    ensure!(lines.contains("FNDA:2400000,work") && lines.contains("FNDA:1,resolve"), "{lines}");
    let text = process::read(cmd!(
        shell,
        "{midge} cc -O2 --profile-use midge.profile -S -emit-llvm threads.c -o -"
    ))?;
    ensure!(text.contains(r#""function_entry_count", i64 2400000}"#), "{text}");
    Ok(())
}
