source_filename = "a \22b\22.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm "nop"

%later = type { i16 }
%opaque = type opaque
%0 = type <{ i8, %later }>

$used = comdat largest
$own = comdat any

@0 = private unnamed_addr constant [3 x i8] c"hi\00", section "s", align 2
@"odd name" = external thread_local(initialexec) addrspace(1) global %opaque
@own = weak_odr hidden global %0 zeroinitializer, no_sanitize_address, comdat "bss-section"="b"
@equal = dso_local externally_initialized global <2 x i1> splat (i1 true), code_model "large", !note !0
@wide = global { i128, i64, i16 } { i128 -170141183460469231731687303715884105728, i64 -1, i16 -16657 }
@floats = global { float, float, double, half, x86_fp80, fp128 } { float 1.500000e+00, float 0x7FF4000000000000, double -1.234567e-01, half 0xH4000, x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000 }
@distance = global i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @f to i64), i64 ptrtoint (ptr @0 to i64)) to i32)
@label = global ptr blockaddress(@f, %taken.1)
@inside = internal alias i8, getelementptr (i8, ptr @0, i64 1)
@chosen = ifunc void (), ptr @f

declare !note !0 coldcc range(i8 0, 2) i8 @g(ptr captures(address, read_provenance) byval(%later) align 8) nounwind alignstack(16) memory(read, argmem: readwrite) #0

define linkonce_odr ptr @f() nounwind alignstack(16) memory(read, argmem: readwrite) #0 section "t" comdat($used) align 16 gc "shadow-stack" prefix i8 1 prologue i8 2 {
  indirectbr ptr blockaddress(@f, %taken.1), [label %taken.1]

taken.1:
  ret ptr null
}

attributes #0 = { "a" "b"="2" }

!0 = !{!"kept", ptr @own, null, !{}}
