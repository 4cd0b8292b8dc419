; An index and a length are compared while both are tagged, so the check of the untagged ones cannot fail.
; gone: @out_of_bounds\(
declare void @out_of_bounds() noreturn
define i64 @sum(ptr %items, i64 range(i64 0, 1152921504606846976) %length) {
entry:
  %doubled = shl i64 %length, 1
  %limit = or i64 %doubled, 1
  br label %head
head:
  %index = phi i64 [ 1, %entry ], [ %next, %read ]
  %total = phi i64 [ 0, %entry ], [ %grown, %read ]
  %goes_on = icmp slt i64 %index, %limit
  br i1 %goes_on, label %check, label %end
check:
  %plain = ashr i64 %index, 1
  %is_within = icmp ult i64 %plain, %length
  br i1 %is_within, label %read, label %fail
read:
  %address = getelementptr i64, ptr %items, i64 %plain
  %item = load i64, ptr %address
  %grown = add i64 %total, %item
  %next = add i64 %index, 2
  br label %head
fail:
  call void @out_of_bounds()
  unreachable
end:
  ret i64 %total
}
