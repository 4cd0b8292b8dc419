; Rare spellings: empty names, typed pointers, and the constant expressions of LLVM 15 to 22.
target triple = "x86_64-unknown-linux-gnu"

%"" = type { i8 }
%list = type { %list*, %list addrspace(1)*, void (%list)*, [2 x %list]* addrspace(2)*, [2 x %list*], i8 }

@"" = global %"" zeroinitializer
@"" = global ptr @1
@cell = external global i64 align 8
@head = external global %list
@lane = global i32 extractelement (<2 x i32> <i32 1, i32 2>, i32 1)
@lanes = global <2 x ptr> insertelement (<2 x ptr> zeroinitializer, ptr @cell, i32 0)
@swapped = global <2 x i8> shufflevector (<2 x i8> <i8 1, i8 2>, <2 x i8> poison, <2 x i32> <i32 1, i32 0>)
@folded = global i8 select (i1 icmp ult (i8 1, i8 2), i8 shl (i8 3, i8 2), i8 0)
@number = global double fneg (double sitofp (i8 -2 to double))

define i32 @""(i32 %"", i1 %c) {
"":
  %"" = call i32 @2(i32 %0, i1 %c)
  br i1 %c, label %3, label %end
"":
  switch i32 %2, label %end [ i32 add (i32 1, i32 2), label %end ]
end:
  ret i32 %2
  uselistorder label %end, { 1, 2, 0 }
}

define i8* @pointers(i8* addrspace(256)* %slot, void (i8 addrspace(1)*) addrspace(2)* %code, i8 addrspace(3)** %outer) {
  %p = load i8*, i8* addrspace(256)* %slot
  ret i8* %p
}

define <vscale x 4 x i32> @splat() {
  ret <vscale x 4 x i32> shufflevector (<vscale x 4 x i32> insertelement (<vscale x 4 x i32> poison, i32 5, i64 0), <vscale x 4 x i32> poison, <vscale x 4 x i32> zeroinitializer)
}

define i64 @computed(i1 %c, ptr %p) {
  br i1 %c, label %side, label %end
side:
  store { i1, i8 } { i1 icmp eq (ptr @cell, ptr @head), i8 1 }, ptr %p
  store ptr getelementptr (<vscale x 2 x i8>, ptr @cell, i64 1), ptr %p
  br label %end
end:
  %x = phi i64 [ and (i64 ptrtoint (ptr @cell to i64), i64 255), %side ], [ 0, %0 ]
  ret i64 %x
}
