; passes: constmerge,globaldce
; The records are equal once the strings are, and what stays has the greater alignment.
@first = private unnamed_addr constant { ptr, i32 } { ptr @name, i32 7 }, align 8
@second = private unnamed_addr constant { ptr, i32 } { ptr @same_name, i32 7 }, align 16
@name = private unnamed_addr constant [2 x i8] c"a\00"
@same_name = private unnamed_addr constant [2 x i8] c"a\00"
@has_identity = private constant [2 x i8] c"a\00"
@in_section = private unnamed_addr constant [2 x i8] c"a\00", section "names"
@named_by_assembly = internal unnamed_addr constant [2 x i8] c"a\00"
@llvm.used = appending global [1 x ptr] [ptr @named_by_assembly], section "llvm.metadata"
@list = global [3 x ptr] [ptr @same_name, ptr @has_identity, ptr @in_section]
define ptr @pick(i1 %c) {
  %record = select i1 %c, ptr @first, ptr @second
  ret ptr %record
}
define ptr @not_optimised() noinline optnone {
  ret ptr getelementptr (i8, ptr @second, i64 8)
}
; expected:
; @first = private unnamed_addr constant { ptr, i32 } { ptr @name, i32 7 }, align 16
; @name = private unnamed_addr constant [2 x i8] c"a\00"
; @has_identity = private constant [2 x i8] c"a\00"
; @in_section = private unnamed_addr constant [2 x i8] c"a\00", section "names"
; @named_by_assembly = internal unnamed_addr constant [2 x i8] c"a\00"
; @llvm.used = appending global [1 x ptr] [ptr @named_by_assembly], section "llvm.metadata"
; @list = global [3 x ptr] [ptr @name, ptr @has_identity, ptr @in_section]
; define ptr @pick(i1 %c) {
;   %record = select i1 %c, ptr @first, ptr @first
;   ret ptr %record
; }
; define ptr @not_optimised() noinline optnone {
;   ret ptr getelementptr (i8, ptr @first, i64 8)
; }
