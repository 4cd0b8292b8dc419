; shows: \.rodata +PROGBITS .* A
; GNU ld lacks the relocation that LLVM makes of the first entry on AArch64.
; link: -fuse-ld=lld
target triple = "x86_64-unknown-linux-gnu"

@first = private constant [4 x i8] c"one\00"
@second = private constant [4 x i8] c"two\00"
@table = internal constant { i32, i32, i64 } {
  i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @show to i64), i64 ptrtoint (ptr @table to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @first to i64), i64 ptrtoint (ptr @table to i64)) to i32),
  i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @second, i64 1) to i64), i64 ptrtoint (ptr getelementptr (i8, ptr @table, i64 8) to i64))
}

declare i32 @puts(ptr)

define void @show(ptr %text) {
  call i32 @puts(ptr %text)
  ret void
}

define i32 @main() {
  %show = call ptr @llvm.load.relative.i32(ptr @table, i32 0)
  %first = call ptr @llvm.load.relative.i32(ptr @table, i32 4)
  call void %show(ptr %first)
  %entry = getelementptr i8, ptr @table, i64 8
  %distance = load volatile i64, ptr %entry
  %start = ptrtoint ptr %entry to i64
  %address = add i64 %start, %distance
  %second = inttoptr i64 %address to ptr
  call void %show(ptr %second)
  ret i32 0
}
