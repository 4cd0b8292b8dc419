declare void @use(i32, i32, i32)

; Only the first parameter is always given a constant that is not negative.
define internal void @callee(i32 %small, i32 %negative, i32 %unknown) noinline {
  call void @use(i32 %small, i32 %negative, i32 %unknown)
  ret void
}

define void @caller(i32 %x) {
  call void @callee(i32 2, i32 1, i32 1)
  call void @callee(i32 0, i32 -1, i32 %x)
  ret void
}
; expected:
; declare void @use(i32, i32, i32)
; define internal fastcc void @callee(i32 range(i32 0, 3) %small, i32 %negative, i32 %unknown) noinline {
;   call void @use(i32 %small, i32 %negative, i32 %unknown)
;   ret void
; }
; define void @caller(i32 %x) {
;   call fastcc void @callee(i32 range(i32 0, 3) 2, i32 1, i32 1)
;   call fastcc void @callee(i32 range(i32 0, 3) 0, i32 -1, i32 %x)
;   ret void
; }
