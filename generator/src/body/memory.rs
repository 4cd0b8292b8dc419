//! Objects: stack slots, globals and the memory behind pointers. Every access is in bounds and aligned as it says.

use std::rc::Rc;

use super::*;

/// What an object holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    /// Definite bits, and only those may be stored.
    Defined,
    /// Anything, or nothing yet.
    Doubtful,
    /// Definite bits that cannot be changed.
    Constant,
}

/// A run of bytes.
#[derive(Clone)]
pub struct Object {
    pub(super) address: Rc<str>,
    pub(super) size: usize,
    pub(super) align: usize,
    pub(super) contents: Contents,
    /// Whether it outlives every value of the function, so that its address may be passed around.
    pub(super) lasting: bool,
}

impl Object {
    /// A global variable.
    pub fn global(name: &str, size: usize, contents: Contents) -> Self {
        Self { address: name.into(), size, align: 8, contents, lasting: true }
    }

    pub(super) fn behind(pointer: Value) -> Self {
        Self { align: POINTEE_ALIGN, ..Self::global(&pointer.text, POINTEE_SIZE, Contents::Defined) }
    }

    pub(super) fn trust(&self) -> Trust {
        if self.contents == Contents::Doubtful { Trust::Doubtful } else { Trust::Defined }
    }

    pub(super) fn is_writable(&self) -> bool {
        self.contents != Contents::Constant
    }

    /// The part that starts at `address`, which is a multiple of `step` bytes in, and at most `furthest`.
    pub(super) fn part(&self, address: Value, step: usize, furthest: usize) -> Self {
        let align = 1 << (self.align | step).trailing_zeros();
        Self { address: address.text, size: self.size - furthest, align, ..self.clone() }
    }
}

impl Display for Object {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.address)
    }
}

impl Body<'_, '_, '_> {
    /// The address of a new slot in the entry block.
    pub(super) fn allocate(&mut self, ty: impl Display, align: usize) -> Value {
        let slot = self.fresh(Type::Pointer, Trust::Defined);
        let _ = writeln!(self.slots, "  {slot} = alloca {ty}, align {align}");
        slot
    }

    /// A new slot that holds nothing yet. Its declared type says nothing about how it is used.
    pub(super) fn slot(&mut self, size: usize, contents: Contents) -> Object {
        let (element, align) = (self.pick(&[I8, I32]), self.pick(&[4, 8, 16]));
        let slot = self.allocate(format_args!("[{} x {element}]", size / element.size()), align);
        self.describe("declare", format_args!("{slot:#}"), size);
        Object { address: slot.text, size, align, contents, lasting: true }
    }

    /// A new slot that nothing else points to, and that any pointer may.
    pub(super) fn filled_slot(&mut self) -> Object {
        let size = POINTEE_SIZE + self.pick(&[0, 0, 8, 16]);
        let slot = self.slot(size, Contents::Defined);
        self.initialise(&slot);
        slot
    }

    pub(super) fn small_slot(&mut self) -> Object {
        let size = self.pick(&[4, 8, 8, 12, 16, 24]);
        let contents = self.pick(&[Contents::Defined, Contents::Defined, Contents::Doubtful]);
        self.slot(size, contents)
    }

    pub(super) fn initialise(&mut self, slot: &Object) {
        if slot.contents == Contents::Doubtful && self.module.wants(Features::UNDEFINED, 60) {
            return;
        }
        let length = Value::int(I64, slot.size as i128);
        if self.module.wants(Features::COPIES, 30) {
            self.fill(slot, &length);
        } else if self.module.wants(Features::COPIES, 50) {
            let source = self.known_object(|other| other.size >= slot.size && other.trust() <= slot.trust());
            self.copy("memcpy", slot, &source, &length);
        } else {
            let ty = if slot.size.is_multiple_of(8) && self.percent(70) { I64 } else { I32 };
            for offset in (0..slot.size).step_by(ty.size()) {
                let (field, value) =
                    (self.displace(slot, offset), self.operand_or_constant(ty, Trust::Defined));
                emit!(self, "store {value:#}, ptr {field}, align {}", field.align);
            }
        }
    }

    /// An object in scope that is `wanted`. Some global always is.
    fn known_object(&mut self, wanted: impl Fn(&Object) -> bool) -> Object {
        self.module.choices.recent(&self.scope.objects, wanted).unwrap_or(&self.module.globals[0]).clone()
    }

    /// An object that is `wanted`: a known one, a new one, or the one behind a pointer.
    pub(super) fn object(&mut self, wanted: impl Fn(&Object) -> bool) -> Object {
        let has_slots = self.scope.objects.len() > self.module.globals.len();
        let candidate = if self.percent(if has_slots { 8 } else { 50 }) {
            let slot = if self.percent(30) {
                self.filled_slot()
            } else {
                let slot = self.small_slot();
                self.initialise(&slot);
                slot
            };
            Some(self.scope.objects.push_mut(slot).clone())
        } else if self.percent(25) {
            let pointer = self.module.choices.recent(&self.scope.values, |value| value.ty == Type::Pointer);
            pointer.cloned().map(Object::behind)
        } else {
            None
        };
        candidate.filter(&wanted).unwrap_or_else(|| self.known_object(wanted))
    }

    /// Makes the memory behind most pointer parameters as likely to be used as a slot.
    pub(super) fn adopt_pointer_params(&mut self) {
        for (param, kind) in
            self.params.clone().into_iter().zip(self.module.prototypes[self.index].params.clone())
        {
            if kind.passing == Passing::Input {
                let object = Object { contents: Contents::Constant, ..Object::behind(param) };
                self.reveal(&object);
                self.scope.objects.push(object);
            } else if param.ty == Type::Pointer && kind.is_ordinary() && self.percent(70) {
                let object = self.scope.objects.push_mut(Object::behind(param)).clone();
                if self.percent(40) {
                    self.store(&object, I32);
                }
            }
        }
    }

    /// A new value of pointer type.
    pub(super) fn pointer(&mut self) -> Value {
        let object = self.known_object(|object| {
            let fits = object.size >= POINTEE_SIZE && object.align >= POINTEE_ALIGN;
            fits && object.lasting && object.contents == Contents::Defined
        });
        let offset = self.below((object.size - POINTEE_SIZE) / POINTEE_ALIGN + 1) * POINTEE_ALIGN;
        let pointer = Value::pointer(self.displace(&object, offset));
        self.scope.values.push_mut(pointer).clone()
    }

    fn address(&mut self, element: impl Display, base: &Object, indices: Arguments) -> Value {
        let flags = self.pick(&["", " inbounds", " inbounds", " inbounds nuw", " nuw", " nusw"]);
        self.temporary_pointer(format_args!("getelementptr{flags} {element}, ptr {base}, {indices}"))
    }

    /// The part of `object` from `offset` on.
    pub(super) fn displace(&mut self, object: &Object, offset: usize) -> Object {
        if offset == 0 && self.percent(85) {
            return object.clone();
        }
        let address = if self.percent(10) {
            let end = self.address(I8, object, format_args!("i64 {}", object.size));
            let back = object.size - offset;
            self.temporary_pointer(format_args!("getelementptr inbounds i8, {end:#}, i64 -{back}"))
        } else {
            self.address(I8, object, format_args!("i64 {offset}"))
        };
        object.part(address, offset, offset)
    }

    /// A part of `object` that has room for `size` bytes: at an offset, at an index or in a field.
    pub(super) fn place(&mut self, object: &Object, size: usize) -> Object {
        let (room, step) = (object.size - size, size.next_power_of_two().min(8));
        match self.below(12) {
            0 | 1 if room >= step => {
                let element = Type::Int(step as u32 * 8);
                let ty = self.module.type_where(|ty| ty.is_int() && ty.width() <= 64);
                let index = self.bounded(ty, room / step);
                let address = self.address(element, object, format_args!("{index:#}"));
                object.part(address, step, room / step * step)
            }
            2 => {
                let layout = self.pick(AGGREGATES);
                let field = self.below(layout.members().len());
                let offset = layout.offset(field);
                if offset > room {
                    return object.clone();
                }
                let address = self.address(layout, object, format_args!("i64 0, i32 {field}"));
                object.part(address, offset, offset)
            }
            3 => {
                let offset = self.below(room + 1);
                self.displace(object, offset)
            }
            _ => {
                let offset = self.below((room / step + 1).min(3)) * step;
                self.displace(object, offset)
            }
        }
    }

    /// A type that fits in `object`, and keeps its contents as they are promised to be.
    fn access_type(&mut self, object: &Object) -> Type {
        let ty = if self.percent(50) { self.module.any_type() } else { self.pick(&[I8, I16, I32, I32, I64]) };
        let allowed = ty.is_plain_data() || (object.contents == Contents::Doubtful && ty != Type::Pointer);
        if allowed && ty.size() <= object.size { ty } else { I8 }
    }

    /// A few loads and stores, mostly of one object.
    pub(super) fn access_memory(&mut self) {
        let mut object = self.object(|_| true);
        for _ in 0..1 + self.below(3) {
            let ty = self.access_type(&object);
            let place = self.place(&object, ty.size());
            if object.is_writable() && self.percent(55) {
                self.store(&place, ty)
            } else {
                self.load(&place, ty)
            }
            if self.percent(15) {
                self.scope.objects.push(place);
            }
            if self.percent(30) {
                object = self.object(|_| true);
            }
        }
    }

    /// The words before and after the operands of an access: none, or those of a volatile or atomic one.
    fn ordering(&mut self, place: &Object, ty: Type) -> (&'static str, &'static str) {
        let can_be_atomic = [I8, I16, I32, I64].contains(&ty) && place.align >= ty.size();
        match self.module.wants(Features::VOLATILE, 15) {
            true if can_be_atomic && self.percent(40) => {
                (" atomic", self.pick(&[" unordered", " monotonic", " seq_cst"]))
            }
            true => (" volatile", ""),
            false => ("", ""),
        }
    }

    pub(super) fn store(&mut self, place: &Object, ty: Type) {
        let value = self.operand_or_constant(ty, place.trust());
        match self.ordering(place, ty) {
            (" atomic", _) if self.percent(40) => {
                let op = self.pick(&["xchg", "add", "and", "umax"]);
                define!(
                    self,
                    ty,
                    place.trust(),
                    "atomicrmw {op} ptr {place}, {value:#} seq_cst, align {}",
                    place.align
                );
            }
            (kind, order) => {
                let tag = self.plain_tag(ty);
                emit!(self, "store{kind} {value:#}, ptr {place}{order}, align {}{tag}", place.align);
            }
        }
    }

    pub(super) fn load(&mut self, place: &Object, ty: Type) {
        let (kind, order) = self.ordering(place, ty);
        let ranged = ty.is_int() && ty.width() >= 8 && self.module.wants(Features::FLAGS, 8);
        let (trust, range) = match ranged {
            true => (Trust::Doubtful, format!(", !range !{{{ty} 0, {ty} {}}}", self.pick(&[2, 100, -1]))),
            false => (place.trust(), self.plain_tag(ty).to_owned()),
        };
        let value =
            define!(self, ty, trust, "load{kind} {ty}, ptr {place}{order}, align {}{range}", place.align);
        if self.percent(70) {
            self.observe(&value);
        }
    }

    /// Observes some of what the function's variables and slots hold.
    pub(super) fn reveal_memory(&mut self) {
        for variable in self.scope.variables.clone() {
            self.read(&variable);
        }
        for object in self.scope.objects.clone().iter().skip(self.module.globals.len()) {
            self.reveal(object);
        }
    }

    pub(super) fn reveal(&mut self, object: &Object) {
        let ty = self.access_type(object);
        let place = self.place(object, ty.size());
        self.load(&place, ty);
    }
}
