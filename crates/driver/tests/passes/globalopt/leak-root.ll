; Neither variable is read, but a leak checker follows the pointer.
@root = internal global ptr null
@count = internal global i64 0

define void @keep(ptr %block, i64 %size) {
  store ptr %block, ptr @root
  store i64 %size, ptr @count
  ret void
}
; expected:
; @root = internal unnamed_addr global ptr null
; @count = internal unnamed_addr constant i64 0
; define void @keep(ptr %block, i64 %size) local_unnamed_addr {
;   store ptr %block, ptr @root, align 8
;   ret void
; }
