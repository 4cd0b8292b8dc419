; passes: inline<always>,globaldce
; Only the marked call is inlined, and its dynamic slot is freed again.
declare void @fill(ptr)
define available_externally void @scratch(i32 %n) alwaysinline {
  %buffer = alloca i8, i32 %n
  call void @fill(ptr %buffer)
  ret void
}
define internal void @plain() {
  ret void
}
define void @caller(i32 %n) {
  call void @scratch(i32 %n)
  call void @plain()
  ret void
}
; expected:
; declare void @fill(ptr)
; define internal void @plain() {
;   ret void
; }
; define void @caller(i32 %n) {
;   %1 = call ptr @llvm.stacksave.p0()
;   %2 = alloca i8, i32 %n, align 1
;   call void @fill(ptr %2)
;   br label %3
; 3:
;   call void @llvm.stackrestore.p0(ptr %1)
;   call void @plain()
;   ret void
; }
; declare void @llvm.stackrestore.p0(ptr)
; declare ptr @llvm.stacksave.p0()
