; The test for null, and the return that it leads to, come before the frame is set up.
; shows: <length>:\n[^\n]*\ttest[^\n]*\n[^\n]*\tjne[^\n]*\n[^\n]*\n[^\n]*\tretq\n[^\n]*\tpushq\t%rbp
target triple = "x86_64-unknown-linux-gnu"

@last = constant ptr null
@first = constant ptr @last

define i32 @length(ptr %node, i32 %weight) noinline {
  %is_end = icmp eq ptr %node, null
  br i1 %is_end, label %end, label %more
end:
  ret i32 0
more:
  %next = load ptr, ptr %node
  %rest = call i32 @length(ptr %next, i32 3)
  %twice = shl i32 %rest, 1
  %all = add i32 %twice, %weight
  ret i32 %all
}

define i32 @main() {
  %all = call i32 @length(ptr @first, i32 5)
  ret i32 %all
}
