; A `dereferenceable` object may be read ahead of its guard only while nothing can have freed it.
declare i1 @release(ptr)
declare i1 @inspect(ptr) memory(read)

define i32 @may_be_freed(ptr align 4 dereferenceable(8) %object) {
  %alive = call i1 @release(ptr %object)
  br i1 %alive, label %read, label %join
read:
  %value = load i32, ptr %object, align 4
  br label %join
join:
  %result = phi i32 [ %value, %read ], [ -1, %0 ]
  ret i32 %result
}

define i32 @only_read(ptr align 4 dereferenceable(8) %object) {
  %alive = call i1 @inspect(ptr %object)
  br i1 %alive, label %read, label %join
read:
  %value = load i32, ptr %object, align 4
  br label %join
join:
  %result = phi i32 [ %value, %read ], [ -1, %0 ]
  ret i32 %result
}

define i32 @shared_reference(ptr noalias readonly align 4 dereferenceable(8) %object) {
  %alive = call i1 @release(ptr %object)
  br i1 %alive, label %read, label %join
read:
  %value = load i32, ptr %object, align 4
  br label %join
join:
  %result = phi i32 [ %value, %read ], [ -1, %0 ]
  ret i32 %result
}

define i32 @out_of_reach(ptr noalias align 4 dereferenceable(8) %object) {
  %alive = call i1 @release(ptr null)
  br i1 %alive, label %read, label %join
read:
  %value = load i32, ptr %object, align 4
  br label %join
join:
  %result = phi i32 [ %value, %read ], [ -1, %0 ]
  ret i32 %result
}

define i32 @accessed_since(ptr align 4 dereferenceable(8) %object) {
  %alive = call i1 @release(ptr %object)
  %other = getelementptr i8, ptr %object, i64 4
  store i32 0, ptr %other
  br i1 %alive, label %read, label %join
read:
  %value = load i32, ptr %object, align 4
  br label %join
join:
  %result = phi i32 [ %value, %read ], [ -1, %0 ]
  ret i32 %result
}
; expected:
; declare i1 @release(ptr)
; declare i1 @inspect(ptr) memory(read)
; define i32 @may_be_freed(ptr align 4 dereferenceable(8) %object) {
;   %alive = call i1 @release(ptr %object)
;   br i1 %alive, label %read, label %join
; read:
;   %value = load i32, ptr %object, align 4
;   br label %join
; join:
;   %result = phi i32 [ -1, %0 ], [ %value, %read ]
;   ret i32 %result
; }
; define i32 @only_read(ptr align 4 dereferenceable(8) %object) {
;   %alive = call i1 @inspect(ptr %object)
;   %value = load i32, ptr %object, align 4
;   %result = select i1 %alive, i32 %value, i32 -1
;   ret i32 %result
; }
; define i32 @shared_reference(ptr noalias readonly align 4 dereferenceable(8) %object) {
;   %alive = call i1 @release(ptr %object)
;   %value = load i32, ptr %object, align 4
;   %result = select i1 %alive, i32 %value, i32 -1
;   ret i32 %result
; }
; define i32 @out_of_reach(ptr noalias align 4 dereferenceable(8) %object) {
;   %alive = call i1 @release(ptr null)
;   %value = load i32, ptr %object, align 4
;   %result = select i1 %alive, i32 %value, i32 -1
;   ret i32 %result
; }
; define i32 @accessed_since(ptr align 4 dereferenceable(8) %object) {
;   %alive = call i1 @release(ptr %object)
;   %other = getelementptr i8, ptr %object, i64 4
;   store i32 0, ptr %other, align 4
;   %value = load i32, ptr %object, align 4
;   %result = select i1 %alive, i32 %value, i32 -1
;   ret i32 %result
; }
