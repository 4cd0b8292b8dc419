; Each of two threads makes 100,000 rounds, and then the program forks. A round calls @often, or one time in ten @seldom.
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
declare i32 @fork()
declare i32 @wait(ptr)
declare i32 @printf(ptr, ...)
declare void @exit(i32) noreturn
declare i32 @__gcc_personality_v0(...)

@format = constant [5 x i8] c"%ld\0A\00"
@table = global [2 x ptr] [ptr @often, ptr @seldom]

define i64 @often(i64 %x) {
  %y = add i64 %x, 1
  ret i64 %y
}

define i64 @seldom(i64 %x) {
  %y = add i64 %x, 100
  ret i64 %y
}

define void @never() {
  ret void
}

define ptr @rounds(ptr %unused) noinline personality ptr @__gcc_personality_v0 {
entry:
  br label %round
round:
  %i = phi i64 [ 0, %entry ], [ %next, %called ]
  %sum = phi i64 [ 0, %entry ], [ %new, %called ]
  %digit = urem i64 %i, 10
  %is_seldom = icmp eq i64 %digit, 0
  %index = zext i1 %is_seldom to i64
  %slot = getelementptr ptr, ptr @table, i64 %index
  %callee = load ptr, ptr %slot
  %new = invoke i64 %callee(i64 %sum) to label %called unwind label %pad
called:
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 100000
  br i1 %more, label %round, label %done
done:
  %result = inttoptr i64 %new to ptr
  ret ptr %result
pad:
  %lost = phi i64 [ %sum, %round ]
  %exception = landingpad { ptr, i32 } cleanup
  call i32 (ptr, ...) @printf(ptr @format, i64 %lost)
  resume { ptr, i32 } %exception
}

define void @leave() noinline {
  call void @exit(i32 0)
  unreachable
}

define i32 @main() {
entry:
  %thread = alloca i64
  call i32 @pthread_create(ptr %thread, ptr null, ptr @rounds, ptr null)
  %sum = call ptr @rounds(ptr null)
  %id = load i64, ptr %thread
  call i32 @pthread_join(i64 %id, ptr null)
  %child = call i32 @fork()
  %is_child = icmp eq i32 %child, 0
  br i1 %is_child, label %end, label %parent
parent:
  call i32 @wait(ptr null)
  call i32 (ptr, ...) @printf(ptr @format, ptr %sum)
  br label %end
end:
  call void @leave()
  ret i32 0
}
