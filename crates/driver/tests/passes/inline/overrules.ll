; passes: inline<always>
; `alwaysinline` overrules other attributes, weak linkage, `asm goto` and `musttail`, which stays where it can.
declare i32 @next(i32)

define weak i32 @replaceable(i32 %x) alwaysinline sanitize_address "frobnicate" "target-cpu"="nehalem" {
  ret i32 %x
}

define internal i32 @jumps(i32 %x) alwaysinline {
  callbr void asm "", "r,!i"(i32 %x) to label %no [label %yes]
no:
  ret i32 0
yes:
  ret i32 1
}

define internal i32 @dispatch(i32 %x) alwaysinline {
  %result = musttail call i32 @next(i32 %x)
  ret i32 %result
}

define i32 @tests(i32 %x) {
  %y = call i32 @jumps(i32 %x)
  ret i32 %y
}

define i32 @handler(i32 %x) {
  %y = call i32 @dispatch(i32 %x)
  %result = musttail call i32 @dispatch(i32 %y)
  ret i32 %result
}

define i32 @plain(i32 %x) {
  %y = call i32 @replaceable(i32 %x)
  ret i32 %y
}
; expected:
; declare i32 @next(i32)
; define weak i32 @replaceable(i32 %x) alwaysinline #0 {
;   ret i32 %x
; }
; define internal i32 @jumps(i32 %x) alwaysinline {
;   callbr void asm "", "r,!i"(i32 %x) to label %no [label %yes]
; no:
;   ret i32 0
; yes:
;   ret i32 1
; }
; define internal i32 @dispatch(i32 %x) alwaysinline {
;   %result = musttail call i32 @next(i32 %x)
;   ret i32 %result
; }
; define i32 @tests(i32 %x) {
;   callbr void asm "", "r,!i"(i32 %x) to label %1 [label %2]
; 1:
;   br label %3
; 2:
;   br label %3
; 3:
;   %y = phi i32 [ 0, %1 ], [ 1, %2 ]
;   ret i32 %y
; }
; define i32 @handler(i32 %x) {
;   %y = call i32 @next(i32 %x)
;   %1 = musttail call i32 @next(i32 %y)
;   ret i32 %1
; }
; define i32 @plain(i32 %x) {
;   ret i32 %x
; }
; attributes #0 = { sanitize_address "frobnicate" "target-cpu"="nehalem" }
