; Every caller of the first function passes an index below the length. The second's address is also given away.
declare void @abort() noreturn
declare void @use(i32)
declare void @keep(ptr)
define internal void @safe(i32 noundef %i, i32 noundef %n) noinline {
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %fine, label %fail
fine:
  call void @use(i32 %i)
  ret void
fail:
  call void @abort()
  unreachable
}
define internal void @shared(i32 noundef %i, i32 noundef %n) noinline {
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %fine, label %fail
fine:
  ret void
fail:
  call void @abort()
  unreachable
}
define void @caller(i32 %i, i32 %n) {
  call void @keep(ptr @shared)
  %inside = icmp ugt i32 %n, %i
  br i1 %inside, label %call, label %exit
call:
  call void @safe(i32 %i, i32 %n)
  call void @shared(i32 %i, i32 %n)
  br label %exit
exit:
  ret void
}
; expected:
; declare void @abort() noreturn
; declare void @use(i32)
; declare void @keep(ptr)
; define internal fastcc void @safe(i32 noundef %i, i32 noundef %n) unnamed_addr noinline {
;   tail call void @use(i32 %i)
;   ret void
; }
; define internal void @shared(i32 noundef %i, i32 noundef %n) noinline {
;   %inside = icmp ult i32 %i, %n
;   br i1 %inside, label %fine, label %fail
; fine:
;   ret void
; fail:
;   call void @abort()
;   unreachable
; }
; define void @caller(i32 %i, i32 %n) local_unnamed_addr {
;   call void @keep(ptr @shared)
;   %inside = icmp ugt i32 %n, %i
;   br i1 %inside, label %call, label %exit
; call:
;   call fastcc void @safe(i32 %i, i32 %n)
;   tail call void @shared(i32 %i, i32 %n)
;   br label %exit
; exit:
;   ret void
; }
