declare void @llvm.assume(i1)
declare void @absent()
declare ptr @find()
define void @f(i1 %c, ptr %p) {
  br i1 %c, label %known, label %unknown
known:
  %valid = icmp ne ptr %p, null
  call void @llvm.assume(i1 %valid)
  br label %join
unknown:
  %found = call ptr @find()
  br label %join
join:
  %q = phi ptr [ %p, %known ], [ %found, %unknown ]
  %none = icmp eq ptr %q, null
  br i1 %none, label %missing, label %done
missing:
  call void @absent()
  br label %done
done:
  ret void
}
; expected:
; declare void @absent()
; declare ptr @find()
; define void @f(i1 %c, ptr %p) {
;   br i1 %c, label %known, label %unknown
; known:
;   %valid = icmp ne ptr %p, null
;   call void @llvm.assume(i1 %valid)
;   br label %1
; 1:
;   %none = icmp eq ptr %p, null
;   br label %done
; unknown:
;   %found = call ptr @find()
;   br label %join
; join:
;   %none.1 = icmp eq ptr %found, null
;   br i1 %none.1, label %missing, label %done
; missing:
;   call void @absent()
;   br label %done
; done:
;   ret void
; }
; declare void @llvm.assume(i1)
