//! The values that live on the heap: arrays, closures, and the boxes of `any`.
//!
//! Each is allocated in the plainest way. Where it does not escape, the optimiser replaces it by its fields.

use anyhow::Result;
use midge_frontend::{Place, Temporary};
use midge_ir::BinaryOp::{AShr, And, Or, Shl};
use midge_ir::Predicate::{Eq, Ne, Ugt};
use midge_ir::Type;

use crate::runtime;
use crate::statement::Compiler;
use crate::syntax::Ty;

const LONGEST_ARRAY: i64 = 1 << 28;

impl Compiler<'_> {
    /// A new object of `size` bytes, in which one word is followed by `element`s.
    fn allocate(&mut self, size: Place, element: Type, owner: usize) -> Result<Temporary> {
        let shape = runtime::shape(self.body.unit(), element)?;
        Ok(self.body.call(self.program.runtime.allocate, &[size, shape.into(), (owner as i64).into()])?)
    }

    /// A struct whose fields have these types, and the names `0`, `1` and so on.
    fn tuple(&mut self, types: &[Type]) -> Result<Type> {
        if let Some(&known) = self.program.tuples.get(types) {
            return Ok(known);
        }
        let names = Vec::from_iter((0..types.len()).map(|at| at.to_string()));
        let fields = Vec::from_iter(names.iter().map(|name| &**name).zip(types.iter().copied()));
        let tuple =
            self.body.unit().declare_struct(&format!("tuple.{}", self.program.tuples.len()), &fields)?;
        Ok(*self.program.tuples.entry(types.into()).or_insert(tuple))
    }

    /// A new object that holds a word and then `contents`.
    fn new_pair(&mut self, word: Place, contents: Temporary, owner: usize) -> Result<Temporary> {
        let (word, ty) = (self.body.read(word)?, self.body.type_of(contents)?);
        let layout = self.tuple(&[self.body.type_of(word)?, ty])?;
        let object = self.allocate(Place::SizeOf(layout), ty, owner)?;
        self.body.assign(Place::from(object).indirect(layout).field("0"), word)?;
        self.body.assign(Place::from(object).indirect(layout).field("1"), contents)?;
        Ok(object)
    }

    /// The rest of `[element; length]`.
    pub fn new_array(&mut self) -> Result<(Place, Ty)> {
        let (element, ty) = self.expression(0)?;
        let (element, layout) = (self.body.read(element)?, self.body.unit().counted_array(ty.lower())?);
        let length = self.tokens.expect(";").and_then(|()| self.value(&Ty::Int))?;
        let is_refused = self.body.compare(Ugt, length, LONGEST_ARRAY)?;
        self.fail_if(is_refused, "there is no room for {0} elements", [length; 2])?;
        let size = self.body.array_size(layout, length)?;
        let pointer = self.allocate(size.into(), ty.lower(), 0)?;
        let array = Place::from(pointer).indirect(layout);
        self.body.assign(array.clone().length(), length)?;
        let (_, index) = self.body.begin_for(0i64, length)?;
        self.body.assign(array.element(index), element).and_then(|()| self.body.end_loop())?;
        self.tokens.expect("]").map(|()| (pointer.into(), Ty::Array(ty.into())))
    }

    /// The rest of `fn(parameters): result { ... }`. The closure holds its code, and a copy of each local variable that it names.
    pub fn new_closure(&mut self) -> Result<(Place, Ty)> {
        let (params, signature) = self.program.parse_signature(self.tokens)?;
        let mut captured = self.variables.clone();
        captured.retain(|(name, _)| self.tokens.block_mentions(name));
        let copies = self.tuple(&Vec::from_iter(captured.iter().map(|(_, (_, ty))| ty.lower())))?;
        let (layout, prototype) =
            (self.tuple(&[Type::POINTER, copies])?, signature.prototype(&[Type::MANAGED]));
        let code = self.program.declare_closure(self.body.unit(), &prototype)?;

        let mut inner =
            Compiler::new(self.body.unit().function(code)?, self.tokens, self.program, self.depth);
        for (at, (name, (_, ty))) in captured.iter().enumerate() {
            let copy =
                inner.body.read(Place::Parameter(0).indirect(layout).field("1").field(at.to_string()))?;
            inner.variables.push((name.clone(), (copy.into(), ty.clone())));
        }
        let body = inner.function(1, params, &signature)?;
        self.program.bodies.push(body);

        let copies = self
            .body
            .read(Place::Members(copies, captured.into_iter().map(|(_, (place, _))| place).collect()))?;
        Ok((
            self.new_pair(Place::Function(code), copies, self.program.entries)?.into(),
            Ty::Function(signature.into()),
        ))
    }

    /// `value` as an `any`. An int is doubled and made odd, which no address is. All else goes in a box, after the number of its type.
    pub fn wrap(&mut self, value: Temporary, ty: &Ty) -> Result<Temporary> {
        if *ty != Ty::Int {
            let tag = self.program.tag_of(ty);
            return self.new_pair(tag.into(), value, 0);
        }
        let doubled = self.body.binary(Shl, value, 1i64)?;
        let halved = self.body.binary(AShr, doubled, 1i64)?;
        let is_too_large = self.body.compare(Ne, halved, value)?;
        self.fail_if(is_too_large, "{0} does not fit in an any", [value; 2])?;
        let odd = self.body.binary(Or, doubled, 1i64)?;
        Ok(self.body.bit_cast(odd, Type::MANAGED)?)
    }

    /// Whether the `any` holds a `ty`.
    pub fn holds(&mut self, any: Temporary, ty: &Ty) -> Result<Temporary> {
        let (body, tag) = (&mut self.body, self.program.tag_of(ty));
        let bits = body.bit_cast(any, Type::I64)?;
        let low_bit = body.binary(And, bits, 1i64)?;
        let (is_int, answer) = (body.compare(Eq, low_bit, 1i64)?, body.begin_block(Type::BOOL)?);
        body.begin_if(is_int)?;
        body.leave_block(answer, *ty == Ty::Int)?;
        body.end_if()?;
        let is_tagged = body.compare(Eq, Place::from(any).indirect(Type::I64), tag)?;
        Ok(body.end_block(if *ty == Ty::Int { false.into() } else { Place::from(is_tagged) })?)
    }

    /// The `ty` that the `any` holds.
    pub fn unwrap(&mut self, any: Temporary, ty: &Ty) -> Result<Temporary> {
        let holds = self.holds(any, ty)?;
        let (is_other, bits) = (self.body.not(holds)?, self.body.bit_cast(any, Type::I64)?);
        self.fail_if(is_other, &format!("the any holds no {ty}"), [0i64; 2])?;
        if *ty == Ty::Int {
            return Ok(self.body.binary(AShr, bits, 1i64)?);
        }
        let layout = self.tuple(&[Type::I64, ty.lower()])?;
        Ok(self.body.read(Place::from(any).indirect(layout).field("1"))?)
    }
}
