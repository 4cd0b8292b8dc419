; A `byval` parameter is the address of a copy, so its order says nothing of the argument's.
declare void @abort() noreturn
define internal void @check(ptr noundef byval(i32) %copy, ptr noundef %end) noinline {
entry:
  %below = icmp ult ptr %copy, %end
  br i1 %below, label %done, label %fail
fail:
  call void @abort()
  unreachable
done:
  ret void
}
define i1 @caller(ptr %start, ptr %end) {
  call void @check(ptr byval(i32) %start, ptr %end)
  %below = icmp ult ptr %start, %end
  ret i1 %below
}
; expected:
; declare void @abort() noreturn
; define internal fastcc void @check(ptr noundef readnone captures(address) byval(i32) %copy, ptr noundef readnone captures(address) %end) unnamed_addr noinline {
; entry:
;   %below = icmp ult ptr %copy, %end
;   br i1 %below, label %done, label %fail
; done:
;   ret void
; fail:
;   call void @abort()
;   unreachable
; }
; define i1 @caller(ptr readonly captures(address) %start, ptr readnone captures(address) %end) local_unnamed_addr {
;   tail call fastcc void @check(ptr readnone captures(address) byval(i32) %start, ptr readnone captures(address) %end)
;   %below = icmp ult ptr %start, %end
;   ret i1 %below
; }
