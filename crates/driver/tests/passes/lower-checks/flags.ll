; passes: lower-checks<assigned>
declare i1 @midge.assigned(ptr)
declare void @raise() noreturn
declare i1 @again()

; Assigned on one path only: the check becomes a phi.
define i32 @maybe(i1 %c) {
entry:
  %x = alloca i32
  br i1 %c, label %set, label %join
set:
  store i32 1, ptr %x
  br label %join
join:
  %ok = call i1 @midge.assigned(ptr %x)
  br i1 %ok, label %read, label %fail
read:
  %v = load i32, ptr %x
  ret i32 %v
fail:
  call void @raise()
  unreachable
}

; Assigned before the loop and sometimes within it: no flag and no check.
define i32 @certain(i1 %c) {
entry:
  %x = alloca i32
  store i32 0, ptr %x
  br label %loop
loop:
  br i1 %c, label %set, label %latch
set:
  store i32 1, ptr %x
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  %ok = call i1 @midge.assigned(ptr %x)
  br i1 %ok, label %read, label %fail
read:
  %v = load i32, ptr %x
  ret i32 %v
fail:
  call void @raise()
  unreachable
}
; expected:
; declare i1 @midge.assigned(ptr)
; declare void @raise() noreturn
; declare i1 @again()
; define i32 @maybe(i1 %c) {
; entry:
;   %x = alloca i32, align 4
;   br i1 %c, label %set, label %join
; set:
;   store i32 1, ptr %x, align 4
;   br label %join
; join:
;   %ok = phi i1 [ false, %entry ], [ true, %set ]
;   br i1 %ok, label %read, label %fail
; read:
;   %v = load i32, ptr %x, align 4
;   ret i32 %v
; fail:
;   call void @raise()
;   unreachable
; }
; define i32 @certain(i1 %c) {
; entry:
;   %x = alloca i32, align 4
;   store i32 0, ptr %x, align 4
;   br label %loop
; loop:
;   br i1 %c, label %set, label %latch
; set:
;   store i32 1, ptr %x, align 4
;   br label %latch
; latch:
;   %more = call i1 @again()
;   br i1 %more, label %loop, label %exit
; exit:
;   br label %read
; read:
;   %v = load i32, ptr %x, align 4
;   ret i32 %v
; }
