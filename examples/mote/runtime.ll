; What every program needs. A failed check prints a message and jumps back to the guard.

@buffer = internal global [32 x i64] zeroinitializer
@outside.format = private constant [29 x i8] c"index %ld is outside 0..%ld\0A\00"
@unassigned.format = private constant [19 x i8] c"`%s` has no value\0A\00"

declare i32 @dprintf(i32, ptr, ...)
declare ptr @malloc(i64)
declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn
declare void @entry()

define void @fail(ptr %format, i64 %first, i64 %second) noreturn {
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr %format, i64 %first, i64 %second)
  call void @longjmp(ptr @buffer, i32 1)
  unreachable
}

define void @outside(i64 %index, i64 %length) noreturn {
  call void @fail(ptr @outside.format, i64 %index, i64 %length)
  unreachable
}

define void @unassigned(ptr %name) noreturn {
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @unassigned.format, ptr %name)
  call void @longjmp(ptr @buffer, i32 1)
  unreachable
}

; Runs the statement that was entered last, and gives zero if that gets to its end.
define i32 @guard() {
  %jumped = call i32 @_setjmp(ptr @buffer)
  switch i32 %jumped, label %done [i32 0, label %run]
run:
  call void @entry()
  br label %done
done:
  ret i32 %jumped
}
