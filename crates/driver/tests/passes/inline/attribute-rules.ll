; Hardening is inherited and a licence is lost. An unknown attribute, a stack protector that the caller lacks,
; a prologue of its own and a built-in `delete` each keep a call.
declare void @work(i32)

define internal void @hardened() speculative_load_hardening "no-jump-tables"="true" {
  call void @work(i32 0)
  ret void
}

define internal void @unknown() "frobnicate" {
  call void @work(i32 1)
  ret void
}

define internal void @protected() sspstrong {
  call void @work(i32 2)
  ret void
}

define internal void @streaming() alwaysinline "aarch64_pstate_sm_body" {
  call void @work(i32 3)
  ret void
}

define void @_ZdlPv(ptr %block) nobuiltin {
  call void @work(i32 4)
  ret void
}

define void @caller() "no-nans-fp-math"="true" {
  call void @hardened()
  call void @unknown()
  call void @protected()
  call void @streaming()
  call void @_ZdlPv(ptr null) builtin
  ret void
}
; expected:
; declare void @work(i32)
; define internal void @hardened() #0 {
;   call void @work(i32 0)
;   ret void
; }
; define internal void @unknown() #1 {
;   call void @work(i32 1)
;   ret void
; }
; define internal void @protected() #2 {
;   call void @work(i32 2)
;   ret void
; }
; define internal void @streaming() alwaysinline #3 {
;   call void @work(i32 3)
;   ret void
; }
; define void @_ZdlPv(ptr %block) nobuiltin {
;   call void @work(i32 4)
;   ret void
; }
; define void @caller() #0 {
;   call void @work(i32 0)
;   call void @unknown()
;   call void @protected()
;   call void @streaming()
;   call void @_ZdlPv(ptr readnone captures(none) null) builtin
;   ret void
; }
; attributes #0 = { speculative_load_hardening "no-jump-tables"="true" }
; attributes #1 = { "frobnicate" }
; attributes #2 = { sspstrong }
; attributes #3 = { "aarch64_pstate_sm_body" }
