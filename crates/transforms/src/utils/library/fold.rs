//! Library calls that become constants or a few instructions.

use midge_analysis::{FloatClasses, constant_string};
use midge_ir::{
    Access, Align, BinaryOp, CastOp, ConstantKind, Flags, FloatPredicate, Fortified, Function, Intrinsic,
    Module, Op, Overlap, Predicate, Type, Value,
};
use smallvec::SmallVec;

use super::{LibraryCall, size_type};

/// The instructions that have taken the place of a call, in order.
type Inserted = SmallVec<[Value; 4]>;

/// What finds the result of a call to one function.
type Rule = fn(&mut Folder) -> Option<Value>;

fn rule(name: &[u8]) -> Option<Rule> {
    Some(match name {
        b"strlen" => |folder| folder.length(),
        b"strcmp" => |folder| folder.compare_strings(u64::MAX),
        b"strncmp" => |folder| folder.compare_strings(folder.number(2)?),
        b"memcmp" | b"bcmp" => |folder| folder.compare_bytes(),
        b"strchr" => |folder| folder.find_character(|text, wanted| text.iter().position(|&c| c == wanted)),
        b"strrchr" => |folder| folder.find_character(|text, wanted| text.iter().rposition(|&c| c == wanted)),
        b"memchr" => |folder| folder.find_byte(),
        b"strstr" => |folder| folder.find_string(),
        b"strpbrk" => |folder| {
            let (span, length) = folder.span(Members::Outside)?;
            Some(folder.pointer_into(Some(span).filter(|&span| span < length)))
        },
        b"strspn" => |folder| folder.span(Members::Inside).map(|(span, _)| folder.result(span as i64)),
        b"strcspn" => |folder| folder.span(Members::Outside).map(|(span, _)| folder.result(span as i64)),
        b"strcpy" => |folder| folder.copy_string().and(Some(folder.argument(0))),
        b"stpcpy" => |folder| folder.copy_string().map(|length| folder.pointer_into(Some(length))),
        b"memcpy" => |folder| Some(folder.copy(folder.argument(2), Overlap::Forbidden)),
        b"memmove" => |folder| Some(folder.copy(folder.argument(2), Overlap::Allowed)),
        b"mempcpy" => |folder| Some(folder.copy_to_end()),
        b"memset" => |folder| Some(folder.fill()),
        b"abs" | b"labs" | b"llabs" => |folder| Some(folder.absolute()),
        b"isdigit" => |folder| Some(folder.is_digit()),
        b"pow" | b"powf" | b"llvm.pow.f64" | b"llvm.pow.f32" => |folder| folder.square(),
        b"sqrt" | b"sqrtf" => |folder| folder.square_root(),
        b"llvm.is.fpclass.f64" | b"llvm.is.fpclass.f32" => |folder| folder.is_nan(),
        _ => return None,
    })
}

/// Which characters a span of a string consists of: those in a set, or the others.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Members {
    Inside,
    Outside,
}

/// Replaces `inst`, if it is a call to the library that can be folded, and gives the instructions that now stand there.
#[inline]
pub(crate) fn fold(function: &mut Function, module: &Module, inst: Value) -> Option<Inserted> {
    let is_wanted = |name: &[u8]| rule(name).is_some() || Fortified::named(name).is_some();
    let call = LibraryCall::of(function, module, inst, is_wanted)?.unchecked(function);
    let find_result = rule(call.name)?;
    let mut folder = Folder { ty: function.ty(inst), function, call, inserted: Inserted::new() };
    let result = find_result(&mut folder)?;
    folder.function.replace(inst, result);
    Some(folder.inserted)
}

/// Folds one call. A rule that gives no result inserts nothing.
struct Folder<'a> {
    function: &'a mut Function,
    call: LibraryCall<'a>,
    /// The type of the result.
    ty: Type,
    inserted: Inserted,
}

impl Folder<'_> {
    fn argument(&self, index: usize) -> Value {
        self.call.arguments[index]
    }

    fn number(&self, index: usize) -> Option<u64> {
        self.function.as_u64(self.argument(index))
    }

    fn insert(&mut self, op: Op, ty: Type) -> Value {
        let inst = self.function.insert_op(self.call.inst, op, ty);
        self.inserted.push(inst);
        inst
    }

    fn result(&mut self, number: i64) -> Value {
        self.function.int(self.ty, number)
    }

    fn length(&mut self) -> Option<Value> {
        let length = |pointer| Some(constant_string(self.call.module, self.function, pointer)?.len() as i64);
        if let Op::Select { condition, if_true, if_false, .. } = *self.function.op(self.argument(0)) {
            let [if_true, if_false] = [length(if_true)?, length(if_false)?].map(|length| self.result(length));
            return Some(self.insert(Op::select(condition, if_true, if_false), self.ty));
        }
        Some(self.result(length(self.argument(0))?))
    }

    fn compare_strings(&mut self, limit: u64) -> Option<Value> {
        let start = |index| {
            self.call.string(self.function, index).map(|text| &text[..limit.min(text.len() as u64) as usize])
        };
        match (start(0), start(1)) {
            _ if limit == 0 || self.argument(0) == self.argument(1) => Some(self.result(0)),
            (Some(a), Some(b)) => Some(self.result(a.cmp(b) as i64)),
            (Some([]), _) | (_, Some([])) => Some(self.compare_first_bytes()),
            _ => (limit == 1).then(|| self.compare_first_bytes()),
        }
    }

    fn compare_bytes(&mut self) -> Option<Value> {
        let length = self.number(2);
        let start = |index| self.call.bytes(self.function, index)?.get(..usize::try_from(length?).ok()?);
        match (start(0), start(1)) {
            _ if length == Some(0) || self.argument(0) == self.argument(1) => Some(self.result(0)),
            (Some(a), Some(b)) => Some(self.result(a.cmp(b) as i64)),
            _ => (length == Some(1)).then(|| self.compare_first_bytes()),
        }
    }

    fn compare_first_bytes(&mut self) -> Value {
        let [a, b] = [0, 1].map(|index| {
            let load = Op::Load { address: self.argument(index), access: Access::plain(Align::BYTE) };
            let byte = self.insert(load, Type::I8);
            self.insert(Op::cast(CastOp::ZExt, byte), self.ty)
        });
        self.insert(Op::binary(BinaryOp::Sub, a, b).with_flags(Flags::NSW), self.ty)
    }

    /// The address `offset` bytes into the first argument, or else null.
    fn pointer_into(&mut self, offset: Option<usize>) -> Value {
        match offset {
            Some(offset) => self.insert(Op::offset(self.argument(0), offset as i32, Flags::empty()), self.ty),
            None => self.function.zero(self.ty),
        }
    }

    fn find_character(&mut self, find: fn(&[u8], u8) -> Option<usize>) -> Option<Value> {
        let (text, wanted) = (self.call.string(self.function, 0)?, self.number(1)? as u8);
        Some(self.pointer_into(if wanted == 0 { Some(text.len()) } else { find(text, wanted) }))
    }

    fn find_byte(&mut self) -> Option<Value> {
        let bytes = self.call.bytes(self.function, 0)?.get(..usize::try_from(self.number(2)?).ok()?)?;
        let wanted = self.number(1)? as u8;
        Some(self.pointer_into(bytes.iter().position(|&byte| byte == wanted)))
    }

    fn find_string(&mut self) -> Option<Value> {
        let wanted = self.call.string(self.function, 1)?;
        if wanted.is_empty() {
            return Some(self.argument(0));
        }
        Some(self.pointer_into(memchr::memmem::find(self.call.string(self.function, 0)?, wanted)))
    }

    /// How many `members` of the set in the second string the first starts with, and how long the first is.
    fn span(&self, members: Members) -> Option<(usize, usize)> {
        let (text, mut set) = (self.call.string(self.function, 0)?, [Members::Outside; 256]);
        self.call.string(self.function, 1)?.iter().for_each(|&byte| set[usize::from(byte)] = Members::Inside);
        Some((text.iter().take_while(|&&byte| set[usize::from(byte)] == members).count(), text.len()))
    }

    /// Copies bytes, and gives the address just past them.
    fn copy_to_end(&mut self) -> Value {
        let length = self.argument(2);
        let base = self.copy(length, Overlap::Forbidden);
        self.insert(
            Op::Address { flags: Flags::empty(), base, index: length.into(), scale: 1, offset: 0 },
            self.ty,
        )
    }

    /// Copies a constant string, and gives its length.
    fn copy_string(&mut self) -> Option<usize> {
        let length = self.call.string(self.function, 1)?.len();
        let size = self.function.int(size_type(self.call.module), length as i64 + 1);
        self.copy(size, Overlap::Forbidden);
        Some(length)
    }

    fn copy(&mut self, length: Value, overlap: Overlap) -> Value {
        let (destination, source, align) = (self.argument(0), self.argument(1), Align::BYTE);
        let copy =
            Op::Copy { destination, source, length, destination_align: align, source_align: align, overlap };
        self.insert(copy, Type::VOID);
        destination
    }

    fn fill(&mut self) -> Value {
        let (destination, length) = (self.argument(0), self.argument(2));
        let byte = self.insert(Op::cast(CastOp::Trunc, self.argument(1)), Type::I8);
        self.insert(Op::Fill { destination, byte, length, align: Align::BYTE }, Type::VOID);
        destination
    }

    fn absolute(&mut self) -> Value {
        self.insert(
            Op::intrinsic(Intrinsic::Abs, &[self.argument(0)]).with_flags(Flags::EDGE_IS_POISON),
            self.ty,
        )
    }

    fn is_digit(&mut self) -> Value {
        let (character, minus_zero, ten) = (self.argument(0), self.result(-i64::from(b'0')), self.result(10));
        let digit = self.insert(Op::binary(BinaryOp::Add, character, minus_zero), self.ty);
        let holds = self.insert(Op::compare(Predicate::Ult, digit, ten), Type::BOOL);
        self.insert(Op::cast(CastOp::ZExt, holds), self.ty)
    }

    fn is_nan(&mut self) -> Option<Value> {
        const NANS: u64 = 0b11;
        let (lhs, predicate) = (self.argument(0), (self.number(1)? == NANS).then_some(FloatPredicate::Uno)?);
        Some(self.insert(Op::FloatCompare { predicate, flags: Flags::empty(), lhs, rhs: lhs }, self.ty))
    }

    /// A square that overflows or underflows sets `errno`, unless the call's effects waive that.
    fn square(&mut self) -> Option<Value> {
        let is_binary = self.call.arguments.len() == 2
            && self.call.arguments.iter().all(|&value| self.function.ty(value) == self.ty);
        if !is_binary || self.call.effects.memory.writes() && !self.call.name.starts_with(b"llvm.") {
            return None;
        }
        let two = match self.function.ty(self.argument(1)) {
            Type::F32 => 2f32.to_bits().into(),
            Type::F64 => 2f64.to_bits(),
            _ => return None,
        };
        let ConstantKind::Float(exponent) = self.function.as_constant(self.argument(1))?.kind else {
            return None;
        };
        let (base, flags) = (self.argument(0), self.function.op(self.call.inst).flags());
        (exponent.to_u64() == Some(two))
            .then(|| self.insert(Op::binary(BinaryOp::FMul, base, base).with_flags(flags), self.ty))
    }

    /// Only the root of a negative number sets `errno`.
    fn square_root(&mut self) -> Option<Value> {
        let (operand, flags) = (self.argument(0), self.function.op(self.call.inst).flags());
        let root = Op::intrinsic(Intrinsic::Sqrt, &[operand]).with_flags(flags);
        FloatClasses::of(self.function, operand).is_never_negative().then(|| self.insert(root, self.ty))
    }
}
