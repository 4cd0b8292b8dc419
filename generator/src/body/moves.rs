//! The lives of objects: values that move from slot to slot as rustc's do, scoped slots, the heap, and escapes.

use super::*;

pub(super) const MALLOC: &str = r#"noalias noundef ptr @malloc(i64 noundef) nounwind willreturn allockind("alloc,uninitialized") allocsize(0) memory(inaccessiblemem: readwrite) "alloc-family"="malloc""#;
pub(super) const CALLOC: &str = r#"noalias noundef ptr @calloc(i64 noundef, i64 noundef) nounwind willreturn allockind("alloc,zeroed") allocsize(0,1) memory(inaccessiblemem: readwrite) "alloc-family"="malloc""#;
pub(super) const FREE: &str = r#"void @free(ptr allocptr noundef captures(none)) nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite) "alloc-family"="malloc""#;

/// Frees an object if it is told to, and says whether the object is still there.
const RELEASE: &str = "define internal i1 @release(ptr %object, i1 %frees) noinline {
  br i1 %frees, label %free, label %keep
free:
  call void @free(ptr %object)
  ret i1 false
keep:
  ret i1 true
}";

impl Body<'_, '_, '_> {
    /// An object that can take or give a whole value.
    pub(super) fn roomy_object(&mut self) -> Object {
        self.object(|object| object.size >= POINTEE_SIZE && object.contents == Contents::Defined)
    }

    /// Copies a value from slot to slot, while the copies so far are read, changed in part, or end their lives.
    pub(super) fn move_along(&mut self) {
        let length = Value::int(I64, POINTEE_SIZE as i128);
        let mut copies = vec![self.roomy_object()];
        let marked = self.module.wants(Features::LIFETIMES, 70);
        for _ in 0..1 + self.below(3) {
            let slot = self.slot(POINTEE_SIZE, Contents::Defined);
            if marked {
                self.mark_lifetime("start", &slot);
            }
            self.copy("memcpy", &slot, &copies[copies.len() - 1], &length);
            if marked && copies.len() > 1 && self.percent(70) {
                self.mark_lifetime("end", &copies.pop().expect("there are two"));
            }
            copies.push(slot);
            self.disturb(&copies);
        }
        self.move_out(&copies[copies.len() - 1]);
        for slot in copies[1..].iter().filter(|_| marked) {
            self.mark_lifetime("end", slot);
        }
    }

    /// Does something, or nothing, that may keep one of `objects` from standing in for another.
    fn disturb(&mut self, objects: &[Object]) {
        let object = self.pick(objects);
        match self.below(10) {
            0..3 => {
                let ty = self.pick(&[I8, I32, I64]);
                let place = self.place(&object, ty.size());
                self.store(&place, ty);
            }
            3 => self.reveal(&object),
            4 => self.access_memory(),
            5 if self.module.has(Features::ESCAPES) => self.hand_out(&object),
            _ => {}
        }
    }

    /// Copies the value in the new slot `source` to some other object.
    pub(super) fn move_out(&mut self, source: &Object) {
        let destination = self.roomy_object();
        self.disturb(&[source.clone(), destination.clone()]);
        self.copy("memcpy", &destination, source, &Value::int(I64, POINTEE_SIZE as i128));
        self.reveal(&destination);
    }

    /// Fills the function's return slot, directly or from a slot in which the value is built.
    pub(super) fn fill_output(&mut self, output: Value) {
        let output = Object::behind(output);
        if self.percent(50) {
            let built = self.filled_slot();
            self.disturb(std::slice::from_ref(&built));
            self.copy("memcpy", &output, &built, &Value::int(I64, POINTEE_SIZE as i128));
        } else {
            self.initialise(&output);
        }
        if self.percent(30) {
            self.access_memory();
        }
    }

    /// Statements with an object on the heap, which is then freed or published.
    pub(super) fn heap_object(&mut self) {
        let (size, is_cleared) = (self.pick(&[8, 16, 16, 32]), self.percent(25));
        self.declare(if is_cleared { CALLOC } else { MALLOC });
        let callee = if is_cleared { "@calloc(i64 1, " } else { "@malloc(" };
        let address = self.temporary_pointer(format_args!("call ptr {callee}i64 {size})"));
        let end = self.block(&[], 1);
        if self.percent(50) {
            let granted = self.temporary(BOOL, Trust::Defined, format_args!("icmp ne {address:#}, null"));
            self.guard(&granted, end, &[]);
        }
        let is_freed = self.percent(70);
        let object = Object { lasting: !is_freed, ..Object::global(&address.text, size, Contents::Defined) };
        if !is_cleared {
            self.initialise(&object);
        }
        self.scope.objects.push(object.clone());
        self.access_memory();
        self.statements();
        self.reveal(&object);
        if is_freed {
            self.declare(FREE);
            emit!(self, "call void @free({address:#})");
        } else if self.percent(70) {
            self.module.define("@published = global ptr null");
            emit!(self, "store {address:#}, ptr @published");
        }
        self.jump(end, &[]);
        self.merge(end);
    }

    /// A `dereferenceable` object that a callee may free, and a load from it that runs only if it has not.
    pub(super) fn free_then_read(&mut self) {
        self.declare(CALLOC);
        self.declare(FREE);
        self.module.define(RELEASE);
        let mut object = self
            .temporary_pointer(format_args!("call align 8 dereferenceable(16) ptr @calloc(i64 1, i64 16)"));
        if self.percent(40) {
            self.module.define("@published = global ptr null");
            emit!(self, "store volatile {object:#}, ptr @published");
            let promises = "!dereferenceable !{i64 16}, !align !{i64 8}";
            object = self.temporary_pointer(format_args!("load ptr, ptr @published, {promises}"));
            emit!(self, "store ptr null, ptr @published");
        }
        let (frees, offset) = (self.operand(BOOL, Trust::Defined), self.pick(&[0, 4, 12]));
        let field =
            self.temporary_pointer(format_args!("getelementptr inbounds i8, {object:#}, i64 {offset}"));
        let is_alive =
            self.temporary(BOOL, Trust::Defined, format_args!("call i1 @release({object:#}, {frees:#})"));
        let read = |body: &mut Self, condition: &Value| {
            let join = body.block(&[I32], 0);
            body.guard(condition, join, &[Value::int(I32, -1)]);
            let value = body.temporary(I32, Trust::Defined, format_args!("load i32, {field:#}, align 4"));
            body.jump(join, &[value]);
            let value = body.enter(join).swap_remove(0);
            body.observe(&value);
        };
        if self.percent(60) {
            return read(self, &is_alive);
        }
        let trips = self.bounded(I32, 5);
        self.repeat(&trips, |body, counter| {
            let is_late = body.compare("ne", counter, &Value::int(I32, 0));
            let condition = body.binary("and", &is_alive, &is_late);
            read(body, &condition);
        });
    }

    /// Statements with a slot of their own, between lifetime markers or allocated on the spot.
    pub(super) fn scoped_slot(&mut self) {
        let mut slot = Object { lasting: false, ..self.small_slot() };
        let marked = self.percent(80);
        if marked {
            self.mark_lifetime("start", &slot);
        } else {
            let allocation = format_args!("alloca i8, i32 {}, align {}", slot.size, slot.align);
            slot.address = self.temporary_pointer(allocation).text;
        }
        self.initialise(&slot);
        let outer = self.scope.objects.len();
        self.scope.objects.push(slot.clone());
        self.access_memory();
        self.statements();
        self.reveal(&slot);
        self.scope.objects.truncate(outer);
        if marked {
            self.mark_lifetime("end", &slot);
        }
    }

    pub(super) fn mark_lifetime(&mut self, marker: &str, slot: &Object) {
        let address = Value::pointer(slot);
        let call = self.intrinsic_call("void", format_args!("lifetime.{marker}.p0"), &[address]);
        emit!(self, "{call}");
    }

    /// Lets an address out, and has the object changed by a route that is hard to see.
    pub(super) fn escape(&mut self) {
        let object = self.object(|object| object.contents == Contents::Defined && object.size >= 4);
        if self.percent(40) {
            self.hand_out(&object);
        } else {
            let volatile = self.module.choices.maybe(50, " volatile");
            emit!(self, "store ptr {object}, ptr @escaped");
            self.store(&object, I32);
            let alias = self.temporary_pointer(format_args!("load{volatile} ptr, ptr @escaped"));
            self.store(&object.part(alias, 0, 0), I16);
            emit!(self, "store ptr null, ptr @escaped");
        }
        self.load(&object, I32);
    }

    /// Passes an address to an external function.
    pub(super) fn hand_out(&mut self, object: &Object) {
        let (name, rest) = self.pick(&[
            ("@keep", "(ptr) nounwind"),
            ("@borrow", "(ptr captures(none)) nounwind"),
            ("@inspect", "(ptr readonly captures(none)) nounwind"),
            ("@update", "(ptr captures(none)) nounwind willreturn memory(argmem: readwrite)"),
        ]);
        self.declare(format!("void {name}{rest}"));
        emit!(self, "call void {name}(ptr {object})");
    }
}
