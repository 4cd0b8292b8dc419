; passes: lower-checks<assigned>
declare i1 @midge.assigned(ptr)
declare void @show(i1)

; Writing a part does not assign, filling the whole does, and a new lifetime starts unassigned. What is no slot always
; counts as assigned. All that holds in a function that is otherwise left alone.
define void @f(ptr %other) noinline optnone {
  %x = alloca i64
  call void @llvm.lifetime.start.p0(ptr %x)
  store i32 1, ptr %x
  %part = call i1 @midge.assigned(ptr %x)
  call void @show(i1 %part)
  call void @llvm.memset.p0.i64(ptr %x, i8 0, i64 8, i1 false)
  %whole = call i1 @midge.assigned(ptr %x)
  call void @show(i1 %whole)
  call void @llvm.lifetime.start.p0(ptr %x)
  %anew = call i1 @midge.assigned(ptr %x)
  call void @show(i1 %anew)
  %foreign = call i1 @midge.assigned(ptr %other)
  call void @show(i1 %foreign)
  ret void
}
; expected:
; declare i1 @midge.assigned(ptr)
; declare void @show(i1)
; define void @f(ptr %other) noinline optnone {
;   %x = alloca i64, align 8
;   call void @llvm.lifetime.start.p0(ptr %x)
;   store i32 1, ptr %x, align 4
;   call void @show(i1 false)
;   call void @llvm.memset.p0.i64(ptr %x, i8 0, i64 8, i1 false)
;   call void @show(i1 true)
;   call void @llvm.lifetime.start.p0(ptr %x)
;   call void @show(i1 false)
;   call void @show(i1 true)
;   ret void
; }
; declare void @llvm.lifetime.start.p0(ptr)
; declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
