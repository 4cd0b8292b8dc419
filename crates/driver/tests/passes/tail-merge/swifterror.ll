; passes: tail-merge<arms>
define void @dispatch(ptr swifterror %error, ptr %next) {
entry:
  %first = load ptr, ptr %error
  br label %dispatch
handler:
  %later = load ptr, ptr %next
  br label %dispatch
dispatch:
  %to = phi ptr [ %first, %entry ], [ %later, %handler ]
  indirectbr ptr %to, [label %handler, label %done]
done:
  ret void
}
; expected:
; define void @dispatch(ptr swifterror %error, ptr %next) {
; entry:
;   %first = load ptr, ptr %error, align 8
;   br label %dispatch
; dispatch:
;   %to = phi ptr [ %first, %entry ], [ %later, %handler ]
;   indirectbr ptr %to, [label %handler, label %done]
; handler:
;   %later = load ptr, ptr %next, align 8
;   br label %dispatch
; done:
;   ret void
; }
