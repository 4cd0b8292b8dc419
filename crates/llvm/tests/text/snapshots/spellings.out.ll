target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%"" = type { i8 }
%list = type { ptr, ptr addrspace(1), ptr, ptr addrspace(2), [2 x ptr], i8 }

@0 = global %"" zeroinitializer
@1 = global ptr @1
@cell = external global i64 align 8
@head = external global %list
@lane = global i32 2
@lanes = global <2 x ptr> <ptr @cell, ptr null>
@swapped = global <2 x i8> <i8 2, i8 1>
@folded = global i8 12
@number = global double 2.000000e+00

define i32 @2(i32 %0, i1 %c) {
  %2 = call i32 @2(i32 %0, i1 %c)
  br i1 %c, label %3, label %end

3:
  switch i32 %2, label %end [
    i32 3, label %end
  ]

end:
  ret i32 %2
}

define ptr @pointers(ptr addrspace(256) %slot, ptr addrspace(2) %code, ptr %outer) {
  %p = load ptr, ptr addrspace(256) %slot, align 8
  ret ptr %p
}

define <vscale x 4 x i32> @splat() {
  ret <vscale x 4 x i32> splat (i32 5)
}

define i64 @computed(i1 %c, ptr %p) {
  %1 = icmp eq ptr @cell, @head
  %2 = insertvalue { i1, i8 } poison, i1 %1, 0
  %3 = insertvalue { i1, i8 } %2, i8 1, 1
  %4 = call i64 @llvm.vscale.i64()
  %5 = mul i64 1, %4
  %6 = getelementptr [2 x i8], ptr @cell, i64 %5
  %7 = and i64 ptrtoint (ptr @cell to i64), 255
  br i1 %c, label %side, label %end

side:
  store { i1, i8 } %3, ptr %p, align 1
  store ptr %6, ptr %p, align 8
  br label %end

end:
  %x = phi i64 [ 0, %0 ], [ %7, %side ]
  ret i64 %x
}

declare i64 @llvm.vscale.i64()
