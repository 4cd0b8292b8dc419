target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%record = type { i32, [4 x i16], i64, [2 x [3 x i32]] }

@table = global %record zeroinitializer
@field = global ptr getelementptr (i8, ptr @table, i64 8)
@near_null = global ptr getelementptr (i8, ptr null, i64 16)
@lanes = global <2 x ptr> <ptr getelementptr (i8, ptr @table, i64 4), ptr getelementptr (i8, ptr @table, i64 8)>

define void @scalars(ptr %p, i64 %i, i32 %j, i128 %wide) {
  %same = getelementptr inbounds i8, ptr %p, i64 0
  %constant = getelementptr inbounds nuw i8, ptr %p, i64 64
  %index_first = getelementptr inbounds [48 x i8], ptr %p, i64 %i, i64 16
  %reordered = getelementptr [2 x i8], ptr %p, i64 %i, i64 4
  %reordered_unsigned = getelementptr inbounds nuw [2 x i8], ptr %p, i64 %i, i64 4
  %1 = sext i32 %j to i64
  %2 = getelementptr inbounds [48 x i8], ptr %p, i64 %i, i64 24
  %chain = getelementptr inbounds [12 x i8], ptr %2, i64 %1, i64 4
  %3 = trunc i128 %wide to i64
  %4 = getelementptr nusw [12 x i8], ptr %p, i64 %i
  %chain_signed = getelementptr [4 x i8], ptr %4, i64 %3
  %narrow = getelementptr i8, ptr %p, i64 -4
  %5 = getelementptr inbounds [16 x i8], ptr %p, i64 %i
  %far = getelementptr inbounds i8, ptr %5, i64 8589934592
  %6 = mul i64 %i, 4294967296
  %huge = getelementptr i8, ptr %p, i64 %6
  %empty = getelementptr i8, ptr %p, i64 0
  ret void
}

define void @vectors(ptr %p, <2 x ptr> %ps, <2 x i32> %is, i64 %i) {
  %1 = sext <2 x i32> %is to <2 x i64>
  %gather = getelementptr [48 x i8], ptr %p, <2 x i64> %1, i64 16
  %spread = getelementptr [1 x i8], ptr %p, <2 x i64> zeroinitializer, i64 4
  %shared = getelementptr [4 x i8], <2 x ptr> %ps, i64 %i
  %2 = call i64 @llvm.vscale.i64()
  %3 = mul i64 2, %2
  %scalable = getelementptr [16 x i8], ptr %p, i64 %3
  ret void
}

declare i64 @llvm.vscale.i64()
