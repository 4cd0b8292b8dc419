//! `memcpy`, `memmove` and `memset`, plain and fortified.

use super::*;

impl Body<'_, '_, '_> {
    /// A `memset`, `memcpy` or `memmove`.
    pub(super) fn copy_memory(&mut self) {
        let destination = self.object(Object::is_writable);
        let source = self.object(|source| source.trust() <= destination.trust());
        let most = destination.size.min(source.size);
        let size = if self.percent(40) { most } else { self.pick(&[1, 2, 3, 4, 4, 8, 8, 12, 16]).min(most) };
        let length = if self.percent(15) { self.bounded(I64, size) } else { Value::int(I64, size as i128) };
        let to = self.place(&destination, size);
        if self.percent(25) {
            return self.fill(&to, &length);
        }
        // Only whole slots and globals are known not to overlap.
        let is_root = |object: &Object| {
            object.address.starts_with('@') || self.slots.contains(&format!("{object} = alloca"))
        };
        let apart = is_root(&destination) && is_root(&source) && destination.address != source.address;
        let (name, from) =
            (if apart && self.percent(80) { "memcpy" } else { "memmove" }, self.place(&source, size));
        self.copy(name, &to, &from, &length);
        if self.percent(50) {
            self.reveal(&destination);
        }
    }

    /// Carries a pointer from one slot to another among other bytes, and uses it.
    pub(super) fn copy_pointer(&mut self) {
        let [from, to] = [(); 2].map(|()| self.slot(16, Contents::Doubtful));
        let (offset, pointer) = (self.pick(&[0, 8]), self.operand(Type::Pointer, Trust::Defined));
        self.initialise(&from);
        let field = self.displace(&from, offset);
        emit!(self, "store {pointer:#}, ptr {field}, align {}", field.align);
        let length = Value::int(I64, self.pick(&[offset as i128 + 8, 16]));
        self.copy("memcpy", &to, &from, &length);
        let field = self.displace(&to, offset);
        let promise =
            if self.module.wants(Features::FLAGS, 50) { ", !nonnull !{}, !noundef !{}" } else { "" };
        let copy = define!(
            self,
            Type::Pointer,
            Trust::Defined,
            "load ptr, ptr {field}, align {}{promise}",
            field.align
        );
        self.store(&Object::behind(copy), I8);
        self.observe(&pointer);
    }

    pub(super) fn copy(&mut self, name: &str, to: &Object, from: &Object, length: &Value) {
        if self.module.wants(Features::FORTIFIED, 40) {
            return self.fortified(name, to, &Value::pointer(&*from.address), length);
        }
        let volatile = self.module.wants(Features::VOLATILE, 5);
        self.declare(format!("void @llvm.{name}.p0.p0.i64(ptr, ptr, i64, i1)"));
        let pointers = format!("ptr align {} {to}, ptr align {} {from}", to.align, from.align);
        emit!(self, "call void @llvm.{name}.p0.p0.i64({pointers}, {length:#}, i1 {volatile})");
    }

    pub(super) fn fill(&mut self, to: &Object, length: &Value) {
        let byte =
            if self.percent(40) { Value::int(I8, 0) } else { self.operand_or_constant(I8, to.trust()) };
        if byte.trust == Trust::Defined && self.module.wants(Features::FORTIFIED, 40) {
            let byte = self.cast("zext", &byte, I32, Trust::Defined);
            return self.fortified("memset", to, &byte, length);
        }
        self.declare("void @llvm.memset.p0.i64(ptr, i8, i64, i1)");
        emit!(
            self,
            "call void @llvm.memset.p0.i64(ptr align {} {to}, {byte:#}, {length:#}, i1 false)",
            to.align
        );
    }

    /// Calls the library's function `name` as `_FORTIFY_SOURCE` does. There is always room enough.
    fn fortified(&mut self, name: &str, to: &Object, source: &Value, length: &Value) {
        self.declare(format!("ptr @__{name}_chk(ptr, {}, i64, i64)", source.ty));
        let room = if self.percent(15) {
            Value::int(I64, to.size as i128)
        } else {
            self.declare("i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1) nounwind willreturn memory(none)");
            let is_dynamic = self.percent(50);
            let query = format_args!(
                "call i64 @llvm.objectsize.i64.p0(ptr {to}, i1 false, i1 true, i1 {is_dynamic})"
            );
            self.temporary(I64, Trust::Defined, query)
        };
        self.temporary_pointer(format_args!(
            "call ptr @__{name}_chk(ptr {to}, {source:#}, {length:#}, {room:#})"
        ));
    }
}
