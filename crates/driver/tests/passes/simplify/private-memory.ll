; A call cannot change a slot whose address it cannot know, but can once that has escaped.
declare void @other()
declare void @keep(ptr)
declare void @look(ptr captures(none) readonly)
define i32 @private() {
  %hidden = alloca i32
  %shown = alloca i32
  call void @keep(ptr %shown)
  store i32 1, ptr %hidden
  store i32 2, ptr %shown
  call void @look(ptr %hidden)
  call void @other()
  %a = load i32, ptr %hidden
  %b = load i32, ptr %shown
  %r = add i32 %a, %b
  ret i32 %r
}
; expected:
; declare void @other()
; declare void @keep(ptr)
; declare void @look(ptr readonly captures(none))
; define i32 @private() {
;   %hidden = alloca i32, align 4
;   %shown = alloca i32, align 4
;   call void @keep(ptr %shown)
;   store i32 1, ptr %hidden, align 4
;   store i32 2, ptr %shown, align 4
;   call void @look(ptr %hidden)
;   call void @other()
;   %b = load i32, ptr %shown, align 4
;   %r = add i32 %b, 1
;   ret i32 %r
; }
