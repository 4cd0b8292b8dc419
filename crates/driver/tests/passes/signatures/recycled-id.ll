; passes: inline,globalopt,signatures
; The store goes once inlining has shown where it leads, and the new call takes its id. It must not be adapted again.
@idle = internal global i32 0
declare void @use(i32)

define internal i32 @callee(i32 %unused, i32 %x) noinline {
  call void @use(i32 %x)
  ret i32 %x
}

define internal void @set(ptr %p) alwaysinline {
  store i32 1, ptr %p
  ret void
}

define void @caller(i32 %a, i32 %b) {
  %ignored = call i32 @callee(i32 %a, i32 %b)
  call void @set(ptr @idle)
  ret void
}
; expected:
; @idle = internal unnamed_addr constant i32 0
; declare void @use(i32)
; define internal fastcc void @callee(i32 %x) unnamed_addr noinline {
;   call void @use(i32 %x)
;   ret void
; }
; define internal fastcc void @set(ptr %p) unnamed_addr alwaysinline {
;   store i32 1, ptr %p, align 4
;   ret void
; }
; define void @caller(i32 %a, i32 %b) local_unnamed_addr {
;   call fastcc void @callee(i32 %b)
;   ret void
; }
