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
