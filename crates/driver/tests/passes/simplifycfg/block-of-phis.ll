declare void @work(i32)
define i32 @nested_joins(i1 %a, i1 %b) {
  br i1 %a, label %inner, label %done
inner:
  br i1 %b, label %call, label %join
call:
  call void @work(i32 0)
  br label %join
join:
  %first = phi i32 [ 1, %inner ], [ 2, %call ]
  br label %done
done:
  %result = phi i32 [ 0, %0 ], [ %first, %join ]
  ret i32 %result
}
; The loop uses the phi above it.
define void @above_a_loop(i1 %a, ptr %p) {
  br i1 %a, label %call, label %join
call:
  call void @work(i32 0)
  br label %join
join:
  %first = phi i32 [ 1, %0 ], [ 2, %call ]
  br label %loop
loop:
  call void @work(i32 %first)
  %again = load i1, ptr %p
  br i1 %again, label %loop, label %done
done:
  ret void
}
; expected:
; declare void @work(i32)
; define i32 @nested_joins(i1 %a, i1 %b) {
;   br i1 %a, label %inner, label %done
; inner:
;   br i1 %b, label %call, label %done
; call:
;   call void @work(i32 0)
;   br label %done
; done:
;   %result = phi i32 [ 0, %0 ], [ 1, %inner ], [ 2, %call ]
;   ret i32 %result
; }
; define void @above_a_loop(i1 %a, ptr %p) {
;   br i1 %a, label %call, label %join
; call:
;   call void @work(i32 0)
;   br label %join
; join:
;   %first = phi i32 [ 1, %0 ], [ 2, %call ]
;   br label %loop
; loop:
;   call void @work(i32 %first)
;   %again = load i1, ptr %p, align 1
;   br i1 %again, label %loop, label %done
; done:
;   ret void
; }
