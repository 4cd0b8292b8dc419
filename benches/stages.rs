//! Times each stage of midge alone, on one thread.
//!
//! The input is what rustc emits for one of the benchmark programs, or the file that `MIDGE_BENCH_INPUT` names.

use std::process::Command;

use criterion::{BatchSize, Criterion, Throughput};
use midge_driver::{Level, Optimizer, Options, PASSES, Pipeline};
use midge_ir::Module;

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let text = input();
    let module = midge_llvm::read(&text).expect("the input is valid");
    let mut criterion = Criterion::default().sample_size(30).configure_from_args();
    time_text(&mut criterion, &text, &module);
    time_bitcode(&mut criterion, &module);
    time_passes(&mut criterion, &module);
    criterion.final_summary();
}

fn input() -> Vec<u8> {
    if let Some(path) = std::env::var_os("MIDGE_BENCH_INPUT") {
        return std::fs::read(path).expect("MIDGE_BENCH_INPUT names a file");
    }
    let output = Command::new("rustc")
        .args(["--edition=2024", "-Copt-level=2", "-Cno-prepopulate-passes", "-Ccodegen-units=1"])
        .args([
            "--emit=llvm-ir=-",
            concat!(env!("CARGO_MANIFEST_DIR"), "/programs/rust/src/bin/rust-collections.rs"),
        ])
        .output()
        .expect("rustc is on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn time_text(criterion: &mut Criterion, text: &[u8], module: &Module) {
    let mut group = criterion.benchmark_group("text");
    group.throughput(Throughput::Bytes(text.len() as u64));
    group.bench_function("read", |bencher| bencher.iter_with_large_drop(|| midge_llvm::read(text).unwrap()));
    group.bench_function("print", |bencher| {
        bencher.iter(|| midge_llvm::print(module, &mut std::io::sink()).unwrap())
    });
}

fn time_bitcode(criterion: &mut Criterion, module: &Module) {
    let mut bitcode = Vec::new();
    midge_llvm::write_bitcode(module, &mut bitcode).expect("the input can be written");
    let mut group = criterion.benchmark_group("bitcode");
    group.throughput(Throughput::Bytes(bitcode.len() as u64));
    group.bench_function("read", |bencher| {
        bencher.iter_with_large_drop(|| midge_llvm::read(&bitcode).unwrap())
    });
    group.bench_function("write", |bencher| {
        bencher.iter(|| midge_llvm::write_bitcode(module, &mut std::io::sink()).unwrap())
    });
}

/// SSA construction and the whole pipelines get the raw module. The other passes expect SSA form.
fn time_passes(criterion: &mut Criterion, raw: &Module) {
    let levels =
        [("O1", Level::O1), ("O2", Level::O2)].map(|(name, level)| (name, Pipeline::for_level(level)));
    time_pipelines(criterion, "raw", raw, [alone("mem2reg")].into_iter().chain(levels));
    let mut promoted = raw.clone();
    optimise(&mut promoted, alone("mem2reg").1);
    time_pipelines(criterion, "promoted", &promoted, PASSES.iter().map(|pass| alone(pass.name)));
}

fn alone(pass: &str) -> (&str, Pipeline) {
    (pass, Pipeline::parse(pass).unwrap())
}

/// The driver verifies what it is given, so each figure includes that. `none` measures it alone.
fn time_pipelines<'a>(
    criterion: &mut Criterion,
    group: &str,
    module: &Module,
    pipelines: impl Iterator<Item = (&'a str, Pipeline)>,
) {
    let mut group = criterion.benchmark_group(group);
    let instructions = module.functions().flat_map(|function| function.all_insts()).count();
    group.throughput(Throughput::Elements(instructions as u64));
    for (name, pipeline) in [alone("none")].into_iter().chain(pipelines) {
        let run = |module: &mut Module| optimise(module, pipeline.clone());
        group.bench_function(name, |bencher| {
            bencher.iter_batched_ref(|| module.clone(), run, BatchSize::PerIteration)
        });
    }
}

fn optimise(module: &mut Module, pipeline: Pipeline) {
    Optimizer::new(Options { pipeline, ..Options::default() }).optimize(module).unwrap();
}
