; passes: inline,globaldce
define internal void @add_to_all(ptr noalias %to, ptr noalias %amount) alwaysinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i8, ptr %amount
  %p = getelementptr i8, ptr %to, i64 %i
  store i8 %v, ptr %p
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; Each copy has scopes of its own.
define void @twice(ptr %a, ptr %b) {
  call void @add_to_all(ptr %a, ptr %b)
  call void @add_to_all(ptr %b, ptr %a)
  ret void
}
; What holds within one call does not hold from one round to the next.
define void @in_turn(ptr %a, ptr %b) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %b, %loop ]
  %q = phi ptr [ %b, %entry ], [ %a, %loop ]
  %again = phi i1 [ true, %entry ], [ false, %loop ]
  call void @add_to_all(ptr %p, ptr %q)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
; expected:
; define void @twice(ptr %a, ptr %b) {
;   br label %1
; 1:
;   %2 = phi i64 [ 0, %0 ], [ %5, %1 ]
;   %3 = load i8, ptr %b, align 1, !alias.scope !{!{!"midge.scope.1", !{!"midge.scope.domain"}}}, !noalias !{!{!"midge.scope.0", !{!"midge.scope.domain"}}}
;   %4 = getelementptr i8, ptr %a, i64 %2
;   store i8 %3, ptr %4, align 1, !alias.scope !{!{!"midge.scope.0", !{!"midge.scope.domain"}}}, !noalias !{!{!"midge.scope.1", !{!"midge.scope.domain"}}}
;   %5 = add i64 %2, 1
;   %6 = icmp ult i64 %5, 4
;   br i1 %6, label %1, label %7
; 7:
;   br label %8
; 8:
;   br label %9
; 9:
;   %10 = phi i64 [ 0, %8 ], [ %13, %9 ]
;   %11 = load i8, ptr %a, align 1, !alias.scope !{!{!"midge.scope.5", !{!"midge.scope.domain"}}}, !noalias !{!{!"midge.scope.4", !{!"midge.scope.domain"}}}
;   %12 = getelementptr i8, ptr %b, i64 %10
;   store i8 %11, ptr %12, align 1, !alias.scope !{!{!"midge.scope.4", !{!"midge.scope.domain"}}}, !noalias !{!{!"midge.scope.5", !{!"midge.scope.domain"}}}
;   %13 = add i64 %10, 1
;   %14 = icmp ult i64 %13, 4
;   br i1 %14, label %9, label %15
; 15:
;   br label %16
; 16:
;   ret void
; }
; define void @in_turn(ptr %a, ptr %b) {
; entry:
;   br label %loop
; loop:
;   %p = phi ptr [ %a, %entry ], [ %b, %7 ]
;   %q = phi ptr [ %b, %entry ], [ %a, %7 ]
;   %again = phi i1 [ true, %entry ], [ false, %7 ]
;   br label %0
; 0:
;   %1 = phi i64 [ 0, %loop ], [ %4, %0 ]
;   %2 = load i8, ptr %q, align 1
;   %3 = getelementptr i8, ptr %p, i64 %1
;   store i8 %2, ptr %3, align 1
;   %4 = add i64 %1, 1
;   %5 = icmp ult i64 %4, 4
;   br i1 %5, label %0, label %6
; 6:
;   br label %7
; 7:
;   br i1 %again, label %loop, label %exit
; exit:
;   ret void
; }
