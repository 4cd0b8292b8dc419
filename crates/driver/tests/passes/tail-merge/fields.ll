; passes: tail-merge<arms>
define ptr @child(ptr %root, i1 %c) {
  %node = load ptr, ptr %root
  br i1 %c, label %left, label %right
left:
  %l = load ptr, ptr %node
  br label %done
right:
  %field = getelementptr i8, ptr %node, i64 8
  %r = load ptr, ptr %field
  br label %done
done:
  %child = phi ptr [ %l, %left ], [ %r, %right ]
  ret ptr %child
}
; expected:
; define ptr @child(ptr %root, i1 %c) {
;   %node = load ptr, ptr %root, align 8
;   br i1 %c, label %left, label %right
; left:
;   br label %done
; right:
;   %field = getelementptr i8, ptr %node, i64 8
;   br label %done
; done:
;   %1 = phi ptr [ %node, %left ], [ %field, %right ]
;   %l = load ptr, ptr %1, align 8
;   ret ptr %l
; }
