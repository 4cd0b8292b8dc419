; passes: loop-peel<first=3>,simplifycfg
; The copy counts its own iterations, and keeps both exits and the reduction.
define i32 @sum_to_zero(ptr %p, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %add ]
  %sum = phi i32 [ 0, %entry ], [ %total, %add ]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %load, label %done
load:
  %at = getelementptr i32, ptr %p, i64 %i
  %x = load i32, ptr %at
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %done, label %add
add:
  %total = add i32 %sum, %x
  %next = add i64 %i, 1
  br label %test
done:
  ret i32 %sum
}
; expected:
; define i32 @sum_to_zero(ptr %p, i64 %n) {
; entry:
;   %0 = add i32 2, 1
;   br label %1
; 1:
;   %2 = phi i32 [ 0, %entry ], [ %5, %4 ]
;   %i = phi i64 [ 0, %entry ], [ %next, %4 ]
;   %sum = phi i32 [ 0, %entry ], [ %total, %4 ]
;   %more = icmp ult i64 %i, %n
;   br i1 %more, label %3, label %done
; 3:
;   %at = getelementptr [4 x i8], ptr %p, i64 %i
;   %x = load i32, ptr %at, align 4
;   %zero = icmp eq i32 %x, 0
;   br i1 %zero, label %done, label %4
; 4:
;   %total = add i32 %sum, %x
;   %next = add i64 %i, 1
;   %5 = add i32 %2, 1
;   %6 = icmp ne i32 %5, %0
;   br i1 %6, label %1, label %test
; test:
;   %i.1 = phi i64 [ %next, %4 ], [ %next.8, %add ]
;   %sum.2 = phi i32 [ %total, %4 ], [ %total.7, %add ]
;   %more.3 = icmp ult i64 %i.1, %n
;   br i1 %more.3, label %load, label %done
; load:
;   %at.4 = getelementptr [4 x i8], ptr %p, i64 %i.1
;   %x.5 = load i32, ptr %at.4, align 4
;   %zero.6 = icmp eq i32 %x.5, 0
;   br i1 %zero.6, label %done, label %add
; add:
;   %total.7 = add i32 %sum.2, %x.5
;   %next.8 = add i64 %i.1, 1
;   br label %test
; done:
;   %sum.9 = phi i32 [ %sum, %1 ], [ %sum, %3 ], [ %sum.2, %test ], [ %sum.2, %load ]
;   ret i32 %sum.9
; }
