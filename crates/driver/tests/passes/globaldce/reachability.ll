; A dead cycle goes. What an initialiser mentions stays, and so does the rest of a comdat that is used.
$group = comdat any
@table = global ptr @listed
@unused = internal global i32 0
@partner = linkonce_odr global i32 1, comdat($group)
define internal void @ping() {
  call void @pong()
  ret void
}
define internal void @pong() {
  call void @ping()
  ret void
}
define internal void @listed() {
  call void @group()
  ret void
}
define linkonce_odr void @group() comdat {
  ret void
}
; expected:
; $group = comdat any
; @table = global ptr @listed
; @partner = linkonce_odr global i32 1, comdat($group)
; define internal void @listed() {
;   call void @group()
;   ret void
; }
; define linkonce_odr void @group() comdat {
;   ret void
; }
