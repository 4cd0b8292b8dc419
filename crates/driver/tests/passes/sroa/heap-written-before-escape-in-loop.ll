; passes: sroa<heap>,simplify,simplifycfg,dce
; In the first iteration the store comes before the object is allocated, and in the others after.
declare noalias nonnull ptr @new(i64) nounwind allockind("alloc,zeroed") allocsize(0) "alloc-family"="own"
declare void @borrow(ptr)
define void @f(i32 %n) {
e:
  %v = call ptr @new(i64 24)
  %z = icmp eq i32 %n, 0
  br i1 %z, label %x, label %l
l:
  %i = phi i32 [0, %e], [%j, %l]
  store i64 -1, ptr %v
  call void @borrow(ptr %v)
  %j = add i32 %i, 1
  %c = icmp eq i32 %j, %n
  br i1 %c, label %x, label %l
x:
  ret void
}
; expected:
; declare noalias nonnull ptr @new(i64) nounwind allockind("alloc,zeroed") allocsize(0) #0
; declare void @borrow(ptr)
; define void @f(i32 %n) {
; e:
;   %z = icmp eq i32 %n, 0
;   br i1 %z, label %x, label %l
; l:
;   %0 = phi i64 [ 0, %e ], [ %5, %7 ]
;   %1 = phi i1 [ true, %e ], [ false, %7 ]
;   %2 = phi ptr [ undef, %e ], [ %8, %7 ]
;   %i = phi i32 [ 0, %e ], [ %j, %7 ]
;   br i1 %1, label %4, label %3
; 3:
;   store i64 -1, ptr %2, align 8
;   br label %4
; 4:
;   %5 = phi i64 [ -1, %l ], [ %0, %3 ]
;   br i1 %1, label %6, label %7
; 6:
;   %v = call ptr @new(i64 24)
;   store i64 %5, ptr %v, align 1
;   br label %7
; 7:
;   %8 = phi ptr [ %2, %4 ], [ %v, %6 ]
;   call void @borrow(ptr %8)
;   %j = add i32 %i, 1
;   %c = icmp eq i32 %j, %n
;   br i1 %c, label %x, label %l
; x:
;   ret void
; }
; attributes #0 = { "alloc-family"="own" }
