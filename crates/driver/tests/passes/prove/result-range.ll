; passes: prove<contracts>
; What every return gives is written on the function.
define i32 @digit(i32 %x) noinline {
  %small = icmp ult i32 %x, 10
  br i1 %small, label %same, label %nine
same:
  ret i32 %x
nine:
  ret i32 9
}
; expected:
; define range(i32 0, 10) i32 @digit(i32 %x) noinline {
;   %small = icmp ult i32 %x, 10
;   br i1 %small, label %same, label %nine
; same:
;   ret i32 %x
; nine:
;   ret i32 9
; }
