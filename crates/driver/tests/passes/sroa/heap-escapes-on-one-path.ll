; passes: sroa<heap>,simplify,simplifycfg,dce
; The object is allocated where it escapes, with the fields that it has by then.
declare noalias nonnull align 8 ptr @new(i64) nounwind allockind("alloc,uninitialized") allocsize(0) "alloc-family"="own"
declare void @keep(ptr)
define i64 @seldom(i64 %x, i1 %keeps) {
  %object = call ptr @new(i64 8)
  store i64 %x, ptr %object
  br i1 %keeps, label %keep, label %end
keep:
  call void @keep(ptr %object)
  br label %end
end:
  %value = load i64, ptr %object
  ret i64 %value
}
; expected:
; declare noalias nonnull align 8 ptr @new(i64) nounwind allockind("alloc,uninitialized") allocsize(0) #0
; declare void @keep(ptr)
; define i64 @seldom(i64 %x, i1 %keeps) {
;   br i1 %keeps, label %keep, label %end
; keep:
;   %object = call ptr @new(i64 8)
;   store i64 %x, ptr %object, align 8
;   call void @keep(ptr %object)
;   br label %end
; end:
;   %1 = phi i1 [ true, %0 ], [ false, %keep ]
;   %2 = phi ptr [ undef, %0 ], [ %object, %keep ]
;   br i1 %1, label %4, label %3
; 3:
;   %value = load i64, ptr %2, align 8
;   br label %4
; 4:
;   %value.1 = phi i64 [ %x, %end ], [ %value, %3 ]
;   ret i64 %value.1
; }
; attributes #0 = { "alloc-family"="own" }
