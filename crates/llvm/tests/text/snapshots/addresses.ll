; Each getelementptr becomes byte arithmetic, and keeps the flags that still hold.
target triple = "x86_64-unknown-linux-gnu"
%record = type { i32, [4 x i16], i64, [2 x [3 x i32]] }
@table = global %record zeroinitializer
@field = global ptr getelementptr inbounds (%record, ptr @table, i64 0, i32 1, i64 2)
@near_null = global ptr getelementptr (i32, ptr getelementptr (i8, ptr null, i64 4), i64 3)
@lanes = global <2 x ptr> getelementptr (i32, ptr @table, <2 x i64> <i64 1, i64 2>)

define void @scalars(ptr %p, i64 %i, i32 %j, i128 %wide) {
  %same = getelementptr inbounds %record, ptr %p, i64 0, i32 0
  %constant = getelementptr inbounds nuw %record, ptr %p, i64 1, i32 2
  %index_first = getelementptr inbounds %record, ptr %p, i64 %i, i32 2
  %reordered = getelementptr inbounds %record, ptr %p, i64 0, i32 1, i64 %i
  %reordered_unsigned = getelementptr inbounds nuw %record, ptr %p, i64 0, i32 1, i64 %i
  %chain = getelementptr inbounds %record, ptr %p, i64 %i, i32 3, i32 %j, i64 1
  %chain_signed = getelementptr nusw [3 x i32], ptr %p, i64 %i, i128 %wide
  %narrow = getelementptr i32, ptr %p, i8 255
  %far = getelementptr inbounds [2 x i64], ptr %p, i64 %i, i64 1073741824
  %huge = getelementptr [4294967296 x i8], ptr %p, i64 %i
  %empty = getelementptr {}, ptr %p, i64 %i
  ret void
}

define void @vectors(ptr %p, <2 x ptr> %ps, <2 x i32> %is, i64 %i) {
  %gather = getelementptr %record, ptr %p, <2 x i32> %is, <2 x i32> splat (i32 2)
  %spread = getelementptr i32, ptr %p, <2 x i64> splat (i64 1)
  %shared = getelementptr i32, <2 x ptr> %ps, i64 %i
  %scalable = getelementptr <vscale x 4 x i32>, ptr %p, i64 2
  ret void
}
