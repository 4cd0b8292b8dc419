@order = constant [4 x i8] c"\02\00\03\01"
declare void @fail(i32) noreturn
declare i32 @next()

; Every entry of the table is below 4, but not below 3.
define void @table(i64 %i) {
  %at = getelementptr i8, ptr @order, i64 %i
  %entry = load i8, ptr %at
  %fits = icmp ult i8 %entry, 4
  br i1 %fits, label %again, label %first
again:
  %tight = icmp ult i8 %entry, 3
  br i1 %tight, label %done, label %second
first:
  call void @fail(i32 1)
  unreachable
second:
  call void @fail(i32 2)
  unreachable
done:
  ret void
}

; Whichever way round it comes, the position has been masked. The tangle has no header to guess about.
define void @web(i32 %x, i1 %c) {
entry:
  %start = and i32 %x, 255
  br i1 %c, label %left, label %right
left:
  %a = phi i32 [ %start, %entry ], [ %masked, %right ]
  %fits = icmp ult i32 %a, 300
  br i1 %fits, label %right, label %failure
right:
  %b = phi i32 [ 7, %entry ], [ %a, %left ]
  %step = call i32 @next()
  %sum = add i32 %b, %step
  %masked = and i32 %sum, 255
  %more = icmp ne i32 %step, 0
  br i1 %more, label %left, label %done
failure:
  call void @fail(i32 1)
  unreachable
done:
  ret void
}
; expected:
; @order = constant [4 x i8] c"\02\00\03\01"
; declare void @fail(i32) noreturn
; declare i32 @next()
; define void @table(i64 %i) {
;   %at = getelementptr i8, ptr @order, i64 %i
;   %entry = load i8, ptr %at, align 1
;   br i1 true, label %again, label %first
; again:
;   %tight = icmp ult i8 %entry, 3
;   br i1 %tight, label %done, label %second
; done:
;   ret void
; second:
;   call void @fail(i32 2)
;   unreachable
; first:
;   unreachable
; }
; define void @web(i32 %x, i1 %c) {
; entry:
;   %start = and i32 %x, 255
;   br i1 %c, label %left, label %right
; right:
;   %b = phi i32 [ 7, %entry ], [ %a, %left ]
;   %step = call i32 @next()
;   %sum = add i32 %b, %step
;   %masked = and i32 %sum, 255
;   %more = icmp ne i32 %step, 0
;   br i1 %more, label %left, label %done
; left:
;   %a = phi i32 [ %start, %entry ], [ %masked, %right ]
;   br i1 true, label %right, label %failure
; failure:
;   unreachable
; done:
;   ret void
; }
