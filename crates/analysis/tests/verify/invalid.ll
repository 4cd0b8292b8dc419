; Modules that the verifier must refuse. Each starts with a part of the message.

; case: '%b' does not dominate this use
define i32 @f(i32 %x) {
  %a = add i32 %b, 1
  %b = add i32 %x, 1
  ret i32 %a
}

; case: '%a' does not dominate this use
define i32 @f() {
  %a = add i32 %a, 1
  ret i32 %a
}

; case: '%a' does not dominate this use
define i32 @f(i1 %c) {
  br i1 %c, label %side, label %join
side:
  %a = add i32 1, 1
  br label %join
join:
  ret i32 %a
}

; case: '%a' does not dominate this use
define i32 @f() {
  ret i32 %a
dead:
  %a = add i32 1, 1
  unreachable
}

; case: '%r' does not dominate this use
define i32 @f() personality ptr null {
  %r = invoke i32 @f() to label %ok unwind label %pad
pad:
  %e = landingpad i32 cleanup
  br label %ok
ok:
  ret i32 %r
}

; case: '%r' does not dominate the edge
define i32 @f() personality ptr null {
entry:
  %r = invoke i32 @f() to label %ok unwind label %pad
pad:
  %p = phi i32 [ %r, %entry ]
  %e = landingpad i32 cleanup
  ret i32 %p
ok:
  ret i32 %r
}

; case: the entry block cannot have predecessors
define void @f() {
entry:
  br label %entry
}

; case: duplicate case value
define void @f(i8 %x) {
  switch i8 %x, label %end [ i8 -1, label %end
                             i8 3, label %end
                             i8 255, label %end ]
end:
  ret void
}

; case: the returned value must have type 'i32', not 'void'
define i32 @f() {
  ret void
}

; case: the condition of 'br' must have type 'i1', not 'i8'
define void @f(i8 %c) {
  br i8 %c, label %end, label %end
end:
  ret void
}

; case: a phi must have a first-class type other than token
define void @f() {
entry:
  br label %end
end:
  %t = phi token [ none, %entry ]
  ret void
}

; case: the operands of 'fadd' must have a floating-point
define void @f(i32 %x) {
  %y = fadd i32 %x, %x
  ret void
}

; case: cannot 'zext' from '<2 x i8>' to '<4 x i16>'
define void @f(<2 x i8> %x) {
  %y = zext <2 x i8> %x to <4 x i16>
  ret void
}

; case: cannot 'bitcast' from 'ptr' to 'i64'
define void @f(ptr %x) {
  %y = bitcast ptr %x to i64
  ret void
}

; case: the condition of 'select'
define void @f(<2 x i1> %c) {
  %y = select <2 x i1> %c, i32 1, i32 2
  ret void
}

; case: fast-math flags must have a floating-point type
define void @f(i1 %c) {
  %y = select nnan i1 %c, i32 1, i32 2
  ret void
}

; case: the inserted value must have type 'ptr', not 'i8'
define void @f() {
  %y = insertvalue { i8, ptr } poison, i8 0, 1
  ret void
}

; case: picks a lane that does not exist
define void @f(<2 x i8> %x) {
  %y = shufflevector <2 x i8> %x, <2 x i8> %x, <2 x i32> <i32 0, i32 4>
  ret void
}

; case: an even number of bytes
declare i24 @llvm.bswap.i24(i24)
define void @f(i24 %x) {
  %y = call i24 @llvm.bswap.i24(i24 %x)
  ret void
}

; case: must have a sized type, not '%hidden'
%hidden = type opaque
define void @f() {
  %p = alloca %hidden, align 1
  ret void
}

; case: a 'load' cannot have 'release' ordering
define void @f(ptr %p) {
  %x = load atomic i32, ptr %p release, align 4
  ret void
}

; case: a power of two bytes, not 'i24'
define void @f(ptr %p) {
  store atomic i24 0, ptr %p seq_cst, align 4
  ret void
}

; case: 'atomicrmw add' cannot work on 'float'
define void @f(ptr %p) {
  %x = atomicrmw add ptr %p, float 1.0 seq_cst
  ret void
}

; case: the failure of 'cmpxchg' cannot have 'release' ordering
define void @f(ptr %p) {
  %x = cmpxchg ptr %p, i32 0, i32 1 seq_cst release
  ret void
}

; case: a 'fence' cannot have 'monotonic' ordering
define void @f() {
  fence monotonic
  ret void
}

; case: a swifterror value can only
define ptr @f() {
  %error = alloca swifterror ptr
  ret ptr %error
}

; case: this '!range' does not suit
define void @f(ptr %p) {
  %x = load i32, ptr %p, !range !0
  ret void
}
!0 = !{i8 0, i8 2}

; case: is 'immarg'
declare ptr @llvm.returnaddress(i32 immarg)
define void @f(i32 %depth) {
  %p = call ptr @llvm.returnaddress(i32 %depth)
  ret void
}

; case: cannot take the address of an intrinsic
declare void @llvm.trap()
define ptr @f() {
  call void @llvm.trap()
  ret ptr @llvm.trap
}

; case: attribute 'nonnull' does not apply to type 'i32'
define void @f(ptr %g) {
  call void %g(i32 nonnull 0)
  ret void
}

; case: the result of a musttail call must be returned
define i32 @f() {
  %r = musttail call i32 @f()
  ret i32 0
}

; case: must be followed by 'ret'
define void @f() {
  musttail call void @f()
  unreachable
}

; case: the same parameter types
define void @f(ptr %g) {
  musttail call void %g()
  ret void
}

; case: needs a personality
define void @f() {
  resume i32 0
}

; case: must start with an exception pad
define void @f() personality ptr null {
  invoke void @f() to label %ok unwind label %ok
ok:
  ret void
}

; case: only be reached by the unwind edge
define void @f() personality ptr null {
  br label %pad
pad:
  %e = landingpad i32 cleanup
  ret void
}

; case: needs a clause
define void @f() personality ptr null {
  ret void
pad:
  %e = landingpad i32
  ret void
}

; case: must be the first non-phi
define void @f() personality ptr null {
  ret void
pad:
  call void @f()
  %e = landingpad i32 cleanup
  ret void
}

; case: every 'landingpad' and 'resume' of this function must have type '{ ptr, i32 }'
define void @f() personality ptr null {
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume i32 0
}

; case: the token of 'catchret' must be a 'catchpad'
define void @f() personality ptr null {
  invoke void @f() to label %ok unwind label %pad
pad:
  %t = cleanuppad within none []
  catchret from %t to label %ok
ok:
  ret void
}

; case: cannot take 'token'
declare void @f(token)

; case: 'alwaysinline' are incompatible
declare void @f() noinline alwaysinline

; case: 'allocsize' must name integer parameters
declare ptr @f(i64, ptr) allocsize(0, 1)

; case: 'allocsize' must name integer parameters
define ptr @f(ptr %allocate) {
  %block = call ptr %allocate(i64 8) allocsize(1)
  ret ptr %block
}

; case: an intrinsic cannot be defined
define void @llvm.trap() {
  unreachable
}

; case: a declaration cannot have 'internal' linkage
declare internal void @f()

; case: must have a zero initializer
@g = common global i32 1

; case: only an array can have 'appending' linkage
@g = appending global i32 1

; case: must have default visibility
@g = internal hidden global i32 1

; case: a declaration cannot be in a comdat
$g = comdat any
@g = external global i32, comdat

; case: cannot hold a scalable vector
@g = external global <vscale x 2 x i8>

; case: an alias must point to a definition
@g = external global i8
@a = alias i8, ptr @g

; case: aliases cannot form a cycle
@a = alias i8, ptr @b
@b = alias i8, ptr getelementptr (i8, ptr @a, i64 1)

; case: the resolver of an ifunc
@g = global i8 0
@f = ifunc void (), ptr @g

; case: belongs to another function
define void @f() !dbg !3 {
  ret void, !dbg !DILocation(line: 1, scope: !4)
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition, unit: !1)
!4 = distinct !DISubprogram(name: "g", spFlags: DISPFlagDefinition, unit: !1)

; case: the scope of a location must be
define void @f() {
  ret void, !dbg !DILocation(line: 1, scope: !1)
}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !DIFile(filename: "a.c", directory: "")

; case: must have a sized type
define void @f() {
  %p = alloca { <vscale x 2 x i8>, i8 }
  ret void
}

; case: only for the linker
@llvm.used = appending global [0 x ptr] zeroinitializer, section "llvm.metadata"
@g = global ptr @llvm.used
