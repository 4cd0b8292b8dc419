; The vector loop would read the odd elements too, which a sanitiser might report.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
define i32 @even(ptr %array) sanitize_thread {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i.next, %loop]
  %sum = phi i32 [0, %entry], [%sum.next, %loop]
  %element = getelementptr inbounds [2 x i32], ptr %array, i64 %i
  %term = load i32, ptr %element
  %sum.next = add i32 %sum, %term
  %i.next = add i64 %i, 1
  %stays = icmp ne i64 %i.next, 1024
  br i1 %stays, label %loop, label %done
done:
  ret i32 %sum.next
}
; expected:
; define i32 @even(ptr %array) #0 {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
;   %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
;   %element = getelementptr inbounds [8 x i8], ptr %array, i64 %i
;   %term = load i32, ptr %element, align 4
;   %sum.next = add i32 %sum, %term
;   %i.next = add i64 %i, 1
;   %stays = icmp ne i64 %i.next, 1024
;   br i1 %stays, label %loop, label %done
; done:
;   ret i32 %sum.next
; }
; attributes #0 = { sanitize_thread }
