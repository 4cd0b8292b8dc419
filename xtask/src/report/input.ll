; Passes add, change and remove lines of this function, and it keeps a loop.
define i32 @"HOSTILE"(i32 %n) {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %loop
loop:
  %"HOSTILE" = load i32, ptr %slot
  call void @use(i32 %"HOSTILE")
  %next = add i32 %"HOSTILE", 1
  store i32 %next, ptr %slot
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

declare void @use(i32)
