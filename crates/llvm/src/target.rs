//! The data layouts of the common targets, for modules that state none.

use midge_ir::DataLayout;

/// The layout of `triple`'s target if that is a common one, and otherwise the host's.
pub fn default_layout(triple: Option<&[u8]>) -> DataLayout {
    let host = || layout_of(&format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS));
    let text = triple.and_then(|triple| layout_of(&String::from_utf8_lossy(triple))).or_else(host);
    text.map_or_else(DataLayout::default, |text| DataLayout::parse(text).expect("the table is well formed"))
}

#[derive(Clone, Copy)]
enum ObjectFormat {
    Elf,
    MachO,
    Coff,
}

fn layout_of(triple: &str) -> Option<&'static str> {
    use ObjectFormat::*;
    let mentions = |words: &[&str]| words.iter().any(|word| triple.contains(word));
    let format = if mentions(&["apple", "darwin", "macos"]) {
        MachO
    } else if mentions(&["windows", "mingw", "cygwin", "uefi"]) {
        Coff
    } else {
        Elf
    };
    Some(match (triple.split('-').next()?, format) {
        ("x86_64" | "amd64", Elf) if triple.ends_with("x32") => {
            "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
        }
        ("x86_64" | "amd64", Elf) => DataLayout::X86_64,
        ("x86_64" | "x86_64h", MachO) => {
            "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
        }
        ("x86_64" | "amd64", Coff) => {
            "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
        }
        ("x86" | "i386" | "i486" | "i586" | "i686", Elf) => {
            "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
        }
        ("x86" | "i386" | "i586" | "i686", Coff) if triple.ends_with("gnu") => {
            "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:32-n8:16:32-a:0:32-S32"
        }
        ("x86" | "i386" | "i586" | "i686", Coff) => {
            "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"
        }
        ("aarch64" | "arm64", Elf) => {
            "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
        }
        ("aarch64" | "arm64" | "arm64e", MachO) => {
            "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n32:64-S128-Fn32"
        }
        ("aarch64" | "arm64", Coff) => {
            "e-m:w-p270:32:32-p271:32:32-p272:64:64-p:64:64-i32:32-i64:64-i128:128-n32:64-S128-Fn32"
        }
        (arm, Elf) if arm == "arm" || arm.starts_with("armv") || arm.starts_with("thumbv") => {
            "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
        }
        ("riscv32", Elf) => "e-m:e-p:32:32-i64:64-n32-S128",
        ("riscv64", Elf) => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        ("wasm32", _) => "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
        ("wasm64", _) => "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
        ("powerpc64le" | "ppc64le", Elf) => {
            "e-m:e-Fn32-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512"
        }
        ("powerpc64" | "ppc64", Elf) => "E-m:e-Fi64-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512",
        ("s390x", Elf) => "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
        ("loongarch64", Elf) => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        _ => return None,
    })
}
