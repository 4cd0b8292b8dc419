; Modules that the verifier must accept, though they come close to breaking a rule.

; case: unreachable code need not be dominated
define i32 @f() {
entry:
  br label %end
dead:
  %a = add i32 %b, %a
  %b = add i32 %p, 1
  br label %end
end:
  %p = phi i32 [ 0, %entry ], [ %q, %dead ]
  %q = add i32 %p, 1
  ret i32 %q
}

; case: the result of an invoke reaches a phi and the inside of a loop
define i32 @f(i1 %c) personality ptr null {
entry:
  %r = invoke i32 @f(i1 %c) to label %loop unwind label %pad
loop:
  %p = phi i32 [ %r, %entry ], [ %next, %loop ]
  %next = add i32 %p, %r
  br i1 %c, label %loop, label %end
end:
  ret i32 %r
pad:
  %e = landingpad { ptr, i32 } catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %e
}

; case: the result of callbr exists along all its edges
define i32 @f() {
  %r = callbr i32 asm "", "=r,!i"() to label %direct [label %indirect]
direct:
  ret i32 %r
indirect:
  ret i32 %r
}

; case: duplicate edges with one value
define i32 @f(i128 %x) {
entry:
  switch i128 %x, label %end [ i128 1, label %end
                               i128 18446744073709551617, label %end ]
end:
  %p = phi i32 [ 1, %entry ], [ 1, %entry ], [ 1, %entry ]
  ret i32 %p
}

; case: funclets
define void @f() personality ptr null {
  invoke void @f() to label %end unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  call void @f() [ "funclet"(token %catch) ]
  catchret from %catch to label %end
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
end:
  ret void
}

; case: vectors of pointers, and scalable vectors
define <2 x ptr> @f(ptr %p, <2 x i64> %i, <vscale x 2 x i8> %v) {
  %slot = alloca { <vscale x 2 x i8>, <vscale x 2 x i8> }
  %splat = shufflevector <vscale x 2 x i8> %v, <vscale x 2 x i8> poison, <vscale x 4 x i32> zeroinitializer
  store <vscale x 4 x i8> %splat, ptr %slot
  %lanes = getelementptr inbounds i32, ptr %p, <2 x i64> %i
  ret <2 x ptr> %lanes
}

; case: a swifterror slot, and a tail call with other parameters
declare swifttailcc void @g(ptr swifterror)
declare swifttailcc void @h(i32)
define swifttailcc void @f() {
  %error = alloca swifterror ptr
  store ptr null, ptr %error
  call swifttailcc void @g(ptr swifterror %error)
  musttail call swifttailcc void @h(i32 0)
  ret void
}

; case: chains of aliases, and tables of block addresses
@table = constant [1 x ptr] [ptr blockaddress(@f, %end)]
@zeros = common global [2 x i8] [i8 0, i8 0]
@a = alias i8, ptr @b
@b = alias i8, ptr getelementptr (i8, ptr @zeros, i64 1)
define void @f(ptr %to) {
  indirectbr ptr %to, [label %end]
end:
  ret void
}

; case: a personality of any type
define void @f() personality i32 7 { ret void }

; case: sret of an opaque type
%hidden = type opaque
declare void @f(ptr sret(%hidden))

; case: swifterror on the callee alone
declare void @callee(ptr swifterror)
define void @f(ptr swifterror %e) {
  call void @callee(ptr %e)
  ret void
}

; case: a landing pad of type token
define void @f() personality ptr null {
  invoke void @f() to label %fine unwind label %caught
fine:
  ret void
caught:
  %t = landingpad token cleanup
  resume token %t
}
