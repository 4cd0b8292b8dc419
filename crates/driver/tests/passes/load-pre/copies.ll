define i16 @through_copy(ptr %from, ptr %to) {
  %slot = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 32, i1 false)
  %field = getelementptr i8, ptr %slot, i64 6
  %v = load i16, ptr %field
  ret i16 %v
}
define void @source_changes(ptr %from, ptr %to) {
  %slot = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 32, i1 false)
  store i8 0, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 32, i1 false)
  ret void
}
define i8 @part_of_store(i32 %x) {
  %p = alloca i32
  store i32 %x, ptr %p
  %second = getelementptr i8, ptr %p, i64 1
  %v = load i8, ptr %second
  ret i8 %v
}
; expected:
; define i16 @through_copy(ptr %from, ptr %to) {
;   %slot = alloca [32 x i8], align 1
;   %1 = getelementptr inbounds nuw i8, ptr %from, i64 6
;   %v = load i16, ptr %1, align 1
;   call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 32, i1 false)
;   call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 32, i1 false)
;   %field = getelementptr i8, ptr %slot, i64 6
;   ret i16 %v
; }
; define void @source_changes(ptr %from, ptr %to) {
;   %slot = alloca [32 x i8], align 1
;   call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 32, i1 false)
;   store i8 0, ptr %from, align 1
;   call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 32, i1 false)
;   ret void
; }
; define i8 @part_of_store(i32 %x) {
;   %p = alloca i32, align 4
;   store i32 %x, ptr %p, align 4
;   %second = getelementptr i8, ptr %p, i64 1
;   %1 = lshr i32 %x, 8
;   %v = trunc i32 %1 to i8
;   ret i8 %v
; }
; declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
; declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
