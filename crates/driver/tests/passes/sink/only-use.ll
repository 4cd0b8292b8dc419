declare void @work(i32)
; The expression moves down whole. The first load stays before the store.
define void @rarely_used(i1 %c, ptr %p, ptr %q) {
  %before = load i32, ptr %p
  store i32 0, ptr %q
  %after = load i32, ptr %p
  %sum = add i32 %before, %after
  br i1 %c, label %rare, label %done
rare:
  call void @work(i32 %sum)
  br label %done
done:
  ret void
}
define void @not_into_a_loop(i32 %x, ptr %p) {
  %square = mul i32 %x, %x
  br label %loop
loop:
  call void @work(i32 %square)
  %again = load i1, ptr %p
  br i1 %again, label %loop, label %done
done:
  ret void
}
; expected:
; declare void @work(i32)
; define void @rarely_used(i1 %c, ptr %p, ptr %q) {
;   %before = load i32, ptr %p, align 4
;   store i32 0, ptr %q, align 4
;   br i1 %c, label %rare, label %done
; rare:
;   %after = load i32, ptr %p, align 4
;   %sum = add i32 %before, %after
;   call void @work(i32 %sum)
;   br label %done
; done:
;   ret void
; }
; define void @not_into_a_loop(i32 %x, ptr %p) {
;   %square = mul i32 %x, %x
;   br label %loop
; loop:
;   call void @work(i32 %square)
;   %again = load i1, ptr %p, align 1
;   br i1 %again, label %loop, label %done
; done:
;   ret void
; }
