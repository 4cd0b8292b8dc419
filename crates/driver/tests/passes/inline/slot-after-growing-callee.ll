; passes: inline<always>
; The caller's slot moves above the call, and must be made before the stack is saved.
declare void @use(ptr)

define internal void @grows(i8 %size) alwaysinline {
  %buffer = alloca i8, i8 %size
  call void @use(ptr %buffer)
  ret void
}

define i32 @caller() {
  call void @grows(i8 8)
  %slot = alloca i32
  store i32 1, ptr %slot
  %one = load i32, ptr %slot
  ret i32 %one
}
; expected:
; declare void @use(ptr)
; define internal void @grows(i8 %size) alwaysinline {
;   %buffer = alloca i8, i8 %size, align 1
;   call void @use(ptr %buffer)
;   ret void
; }
; define i32 @caller() {
;   %slot = alloca i32, align 4
;   %1 = call ptr @llvm.stacksave.p0()
;   %2 = alloca i8, i8 8, align 1
;   call void @use(ptr %2)
;   br label %3
; 3:
;   call void @llvm.stackrestore.p0(ptr %1)
;   store i32 1, ptr %slot, align 4
;   %one = load i32, ptr %slot, align 4
;   ret i32 %one
; }
; declare void @llvm.stackrestore.p0(ptr)
; declare ptr @llvm.stacksave.p0()
