; A number that has been found to be 1 is not 0. One that has not may be.
define i1 @one(i64 %length) {
entry:
  %is_one = icmp eq i64 %length, 1
  br i1 %is_one, label %yes, label %no
yes:
  %some = icmp ne i64 %length, 0
  ret i1 %some
no:
  %any = icmp ne i64 %length, 0
  ret i1 %any
}
; expected:
; define i1 @one(i64 %length) {
; entry:
;   %is_one = icmp eq i64 %length, 1
;   br i1 %is_one, label %yes, label %no
; yes:
;   ret i1 true
; no:
;   %any = icmp ne i64 %length, 0
;   ret i1 %any
; }
