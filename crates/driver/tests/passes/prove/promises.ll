; passes: prove,prove<contracts>
; Returning at all shows that the index is below the length. Where that cannot be, the call still happens.
declare void @abort() noreturn
define void @require(i32 noundef %i, i32 noundef %n) noinline {
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %fine, label %fail
fine:
  ret void
fail:
  call void @abort()
  unreachable
}
define i1 @after(i32 %i, i32 %n) {
  call void @require(i32 %i, i32 %n)
  %inside = icmp ult i32 %i, %n
  ret i1 %inside
}
define i1 @never(i32 %i) {
  call void @require(i32 %i, i32 0)
  %inside = icmp ult i32 %i, 5
  ret i1 %inside
}
; expected:
; declare void @abort() noreturn
; define void @require(i32 noundef %i, i32 noundef %n) noinline {
;   %inside = icmp ult i32 %i, %n
;   br i1 %inside, label %fine, label %fail
; fine:
;   ret void
; fail:
;   call void @abort()
;   unreachable
; }
; define i1 @after(i32 %i, i32 %n) {
;   call void @require(i32 %i, i32 %n)
;   ret i1 true
; }
; define i1 @never(i32 %i) {
;   call void @require(i32 %i, i32 0)
;   unreachable
; }
