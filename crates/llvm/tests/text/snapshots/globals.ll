; Globals keep all their clauses. Constants get one form each, and what nothing uses goes.
source_filename = "a \22b\22.c"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"
%opaque = type opaque
%0 = type <{ i8, %later }>
%later = type { i16 }
$used = comdat largest
$unused = comdat any
$own = comdat any

@0 = private unnamed_addr constant [3 x i8] [i8 104, i8 105, i8 0], section "s", align 2
@"odd name" = external thread_local(initialexec) addrspace(1) global %opaque
@own = weak_odr hidden global %0 <{ i8 0, %later zeroinitializer }>, comdat, no_sanitize_address #0
@equal = dso_local externally_initialized global <2 x i1> <i1 true, i1 1>, code_model "large", !note !7
@wide = global { i128, i64, i16 } { i128 -170141183460469231731687303715884105728, i64 18446744073709551615, i16 u0xBEEF }
@floats = global { float, float, double, half, x86_fp80, fp128 } { float 1.5, float 0x7FF4000000000000,
  double -0.1234567, half 2.0, x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000 }
@distance = global i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @f to i64), i64 ptrtoint (ptr @0 to i64)) to i32)
@label = global ptr blockaddress(@f, %1)
@inside = internal alias i8, getelementptr ([3 x i8], ptr @0, i64 0, i64 1)
@chosen = ifunc void (), ptr @f

declare !note !7 coldcc range(i8 0, 2) i8 @g(ptr byval(%later) align 8 captures(address, read_provenance)) #1

define linkonce_odr ptr @f() #1 section "t" comdat($used) align 16 gc "shadow-stack" prefix i8 1 prologue i8 2 {
  indirectbr ptr blockaddress(@f, %1), [label %1]
1:
  ret ptr null
}

attributes #0 = { "bss-section"="b" }
attributes #1 = { nounwind alignstack=16 memory(read, argmem: readwrite) "b"="2" "a" }
!7 = !{!"kept", ptr @own, null, !{}}
!8 = !{!"unused"}
