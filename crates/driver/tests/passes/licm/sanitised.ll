; The load could not fault in front of the loop, but a sanitiser might report it there.
define i32 @sum(ptr align 4 dereferenceable(4) %shared, i32 %count) sanitize_thread {
entry:
  br label %test
test:
  %sum = phi i32 [0, %entry], [%next, %body]
  %i = phi i32 [0, %entry], [%i.next, %body]
  %stays = icmp ult i32 %i, %count
  br i1 %stays, label %body, label %done
body:
  %term = load i32, ptr %shared
  %next = add i32 %sum, %term
  %i.next = add i32 %i, 1
  br label %test
done:
  ret i32 %sum
}
; expected:
; define i32 @sum(ptr align 4 dereferenceable(4) %shared, i32 %count) #0 {
; entry:
;   br label %test
; test:
;   %sum = phi i32 [ 0, %entry ], [ %next, %body ]
;   %i = phi i32 [ 0, %entry ], [ %i.next, %body ]
;   %stays = icmp ult i32 %i, %count
;   br i1 %stays, label %body, label %done
; body:
;   %term = load i32, ptr %shared, align 4
;   %next = add i32 %sum, %term
;   %i.next = add i32 %i, 1
;   br label %test
; done:
;   ret i32 %sum
; }
; attributes #0 = { sanitize_thread }
