; None of these may change.
define internal void @passed_to_itself(ptr %unused) {
  ret void
}
define internal void @called_by_optnone(i32 %unused) {
  ret void
}
define internal void @called_with_another_type(i32 %unused) {
  ret void
}
define internal void @must_tail_callee(i32 %unused) {
  ret void
}
define internal void @must_tail_caller(i32 %unused) {
  musttail call void @must_tail_callee(i32 1)
  ret void
}
define void @public(i32 %unused) noinline optnone {
  call void @called_by_optnone(i32 1)
  ret void
}
define void @caller() {
  call void @passed_to_itself(ptr @passed_to_itself)
  call void @called_with_another_type(i32 1, i32 2)
  call void @must_tail_caller(i32 1)
  call void @public(i32 1)
  ret void
}
; expected:
; define internal void @passed_to_itself(ptr %unused) {
;   ret void
; }
; define internal void @called_by_optnone(i32 %unused) {
;   ret void
; }
; define internal void @called_with_another_type(i32 %unused) {
;   ret void
; }
; define internal void @must_tail_callee(i32 %unused) {
;   ret void
; }
; define internal void @must_tail_caller(i32 %unused) {
;   musttail call void @must_tail_callee(i32 1)
;   ret void
; }
; define void @public(i32 %unused) noinline optnone {
;   call void @called_by_optnone(i32 1)
;   ret void
; }
; define void @caller() {
;   call void @passed_to_itself(ptr @passed_to_itself)
;   call void @called_with_another_type(i32 1, i32 2)
;   call void @must_tail_caller(i32 1)
;   call void @public(i32 1)
;   ret void
; }
