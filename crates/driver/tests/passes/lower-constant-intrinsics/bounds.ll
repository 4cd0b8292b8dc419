; passes: lower-constant-intrinsics<sizes>
; Each answer is what LLVM gives: the room behind the pointer, a bound over the choices, or unknown.
@table = global [40 x i8] zeroinitializer
@replaceable = weak global [40 x i8] zeroinitializer
declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1) nounwind willreturn memory(none)
declare ptr @malloc(i64)
declare i32 @posix_memalign(ptr captures(none), i64, i64)
declare void @report(i64, i64, i64, i64)

define void @objects(ptr %unknown) {
  %slot = alloca [10 x i32]
  %inside = getelementptr i8, ptr %slot, i64 8
  %outside = getelementptr i8, ptr %slot, i64 -1
  %a = call i64 @llvm.objectsize.i64.p0(ptr %inside, i1 false, i1 true, i1 false)
  %b = call i64 @llvm.objectsize.i64.p0(ptr %outside, i1 false, i1 true, i1 false)
  %c = call i64 @llvm.objectsize.i64.p0(ptr @replaceable, i1 false, i1 true, i1 false)
  %d = call i64 @llvm.objectsize.i64.p0(ptr %unknown, i1 true, i1 true, i1 false)
  call void @report(i64 %a, i64 %b, i64 %c, i64 %d)
  ret void
}

define void @choices(i1 %which) {
  %block = call ptr @malloc(i64 16)
  %either = select i1 %which, ptr %block, ptr @table
  %a = call i64 @llvm.objectsize.i64.p0(ptr %either, i1 false, i1 true, i1 false)
  %b = call i64 @llvm.objectsize.i64.p0(ptr %either, i1 true, i1 true, i1 false)
  %c = call i64 @llvm.objectsize.i64.p0(ptr null, i1 false, i1 true, i1 false)
  %d = call i64 @llvm.objectsize.i64.p0(ptr null, i1 false, i1 false, i1 false)
  call void @report(i64 %a, i64 %b, i64 %c, i64 %d)
  ret void
}

; Only a call that is known to have succeeded has stored its block.
define i64 @aligned(ptr %cell) {
  %status = call i32 @posix_memalign(ptr %cell, i64 16, i64 48)
  %fine = icmp eq i32 %status, 0
  br i1 %fine, label %granted, label %refused
granted:
  %new = load ptr, ptr %cell
  %a = call i64 @llvm.objectsize.i64.p0(ptr %new, i1 false, i1 true, i1 false)
  ret i64 %a
refused:
  %old = load ptr, ptr %cell
  %b = call i64 @llvm.objectsize.i64.p0(ptr %old, i1 false, i1 true, i1 false)
  ret i64 %b
}
; expected:
; @table = global [40 x i8] zeroinitializer
; @replaceable = weak global [40 x i8] zeroinitializer
; declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1) nounwind willreturn memory(none)
; declare ptr @malloc(i64)
; declare i32 @posix_memalign(ptr captures(none), i64, i64)
; declare void @report(i64, i64, i64, i64)
; define void @objects(ptr %unknown) {
;   %slot = alloca [10 x i32], align 4
;   %inside = getelementptr i8, ptr %slot, i64 8
;   %outside = getelementptr i8, ptr %slot, i64 -1
;   call void @report(i64 32, i64 0, i64 -1, i64 0)
;   ret void
; }
; define void @choices(i1 %which) {
;   %block = call ptr @malloc(i64 16)
;   %either = select i1 %which, ptr %block, ptr @table
;   call void @report(i64 40, i64 16, i64 -1, i64 0)
;   ret void
; }
; define i64 @aligned(ptr %cell) {
;   %status = call i32 @posix_memalign(ptr %cell, i64 16, i64 48)
;   %fine = icmp eq i32 %status, 0
;   br i1 %fine, label %granted, label %refused
; granted:
;   %new = load ptr, ptr %cell, align 8
;   ret i64 48
; refused:
;   %old = load ptr, ptr %cell, align 8
;   ret i64 -1
; }
