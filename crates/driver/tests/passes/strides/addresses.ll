; Records of 24 bytes get a pointer, which their two fields share.
define void @records(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr [3 x i64], ptr %p, i64 %i, i64 0
  %last = getelementptr [3 x i64], ptr %p, i64 %i, i64 2
  %value = load i64, ptr %first
  store i64 %value, ptr %last
  %next = add nuw i64 %i, 1
  %done = icmp uge i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The start of a row moves into the base, and the counter may now wrap without harm.
define void @row(ptr %p, i64 %start, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %index = add i64 %i, %start
  %place = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %place
  %next = add nuw nsw i64 %i, 1
  %done = icmp uge i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; A column's stride is known only at run time.
define void @column(ptr %p, i64 %width, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %index = mul i64 %i, %width
  %place = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %place
  %next = add i64 %i, 1
  %done = icmp uge i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
