; An index that becomes a constant is printed in bytes, however far it leads.
define ptr @far(ptr %base) {
  %index = add i64 4294967290, 4
  %address = getelementptr i32, ptr %base, i64 %index
  ret ptr %address
}
; expected:
; define ptr @far(ptr %base) {
;   %address = getelementptr i8, ptr %base, i64 17179869176
;   ret ptr %address
; }
