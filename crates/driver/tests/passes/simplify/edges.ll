; A source that the test before its edge fixes is that constant.
define i32 @settled(i32 %skip) {
entry:
  %any = icmp ne i32 %skip, 0
  br i1 %any, label %reset, label %join
reset:
  br label %join
join:
  %left = phi i32 [ %skip, %entry ], [ 0, %reset ]
  ret i32 %left
}
; A constant that the value was just found to be is that value.
define i32 @itself(i32 %x) {
entry:
  %seven = icmp eq i32 %x, 7
  br i1 %seven, label %special, label %join
special:
  br label %join
join:
  %same = phi i32 [ %x, %entry ], [ 7, %special ]
  ret i32 %same
}
; expected:
; define i32 @settled(i32 %skip) {
; entry:
;   %any = icmp ne i32 %skip, 0
;   br i1 %any, label %reset, label %join
; reset:
;   br label %join
; join:
;   ret i32 0
; }
; define i32 @itself(i32 %x) {
; entry:
;   %seven = icmp eq i32 %x, 7
;   br i1 %seven, label %special, label %join
; special:
;   br label %join
; join:
;   ret i32 %x
; }
