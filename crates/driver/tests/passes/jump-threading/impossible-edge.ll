; passes: jump-threading,simplifycfg
declare void @may_exit()

; The edge that brings null breaks the assumption.
define i8 @unwrap_unchecked(ptr %next, ptr %end) {
entry:
  %is_empty = icmp eq ptr %next, %end
  br i1 %is_empty, label %join, label %some
some:
  br label %join
join:
  %item = phi ptr [ null, %entry ], [ %next, %some ]
  %is_some = icmp ne ptr %item, null
  call void @llvm.assume(i1 %is_some)
  %byte = load i8, ptr %item
  ret i8 %byte
}

; The assumption may never be reached.
define i8 @behind_a_call(i1 %fails, i8 %size) {
entry:
  br i1 %fails, label %join, label %fine
fine:
  br label %join
join:
  %result = phi i8 [ 0, %entry ], [ %size, %fine ]
  call void @may_exit()
  %is_fine = icmp ne i8 %result, 0
  call void @llvm.assume(i1 %is_fine)
  ret i8 %result
}
; expected:
; declare void @may_exit()
; define i8 @unwrap_unchecked(ptr %next, ptr %end) {
; entry:
;   %is_empty = icmp eq ptr %next, %end
;   %is_some = icmp ne ptr %next, null
;   call void @llvm.assume(i1 %is_some)
;   %byte = load i8, ptr %next, align 1
;   ret i8 %byte
; }
; define i8 @behind_a_call(i1 %fails, i8 %size) {
; entry:
;   br i1 %fails, label %join, label %fine
; fine:
;   br label %join
; join:
;   %result = phi i8 [ 0, %entry ], [ %size, %fine ]
;   call void @may_exit()
;   %is_fine = icmp ne i8 %result, 0
;   call void @llvm.assume(i1 %is_fine)
;   ret i8 %result
; }
; declare void @llvm.assume(i1)
