//! Small heap objects as a dynamic language uses them: tagged, passed through phis and other objects, and let out on some paths.

use super::moves::{CALLOC, FREE, MALLOC};
use super::*;

const RUST_ALLOC: &str = r#"noalias nonnull ptr @__rust_alloc(i64, i64 allocalign) nounwind allockind("alloc,uninitialized,aligned") allocsize(0) "alloc-family"="__rust_alloc""#;
const RUST_ZEROED: &str = r#"noalias nonnull ptr @__rust_alloc_zeroed(i64, i64 allocalign) nounwind allockind("alloc,zeroed,aligned") allocsize(0) "alloc-family"="__rust_alloc""#;
const RUST_FREE: &str = r#"void @__rust_dealloc(ptr allocptr captures(none), i64, i64) nounwind allockind("free") "alloc-family"="__rust_alloc""#;

/// How the word that stands for an object is made from its address.
#[derive(Clone, Copy)]
enum Tag {
    /// It is a pointer, this many bytes further on.
    Offset(u8),
    /// It is an integer, with these low or high bits set.
    Bits(i64),
}

/// What the objects of one statement have in common.
#[derive(Clone, Copy)]
struct Boxes {
    tag: Tag,
    size: usize,
    is_from_c: bool,
    is_zeroed: bool,
}

impl Boxes {
    fn word(self) -> Type {
        if matches!(self.tag, Tag::Offset(_)) { Type::Pointer } else { I64 }
    }
}

impl Body<'_, '_, '_> {
    /// Statements with boxes. No word enters the scope, since nothing may be observed that depends on an address.
    pub(super) fn boxed_values(&mut self) {
        let (offset, bits) = (self.pick(&[0, 0, 1, 5]), self.pick(&[1, 2, 7, -4 << 48]));
        let boxes = Boxes {
            tag: self.pick(&[Tag::Offset(offset), Tag::Bits(bits)]),
            size: self.pick(&[8, 16, 24]),
            is_from_c: self.percent(25),
            is_zeroed: self.percent(30),
        };
        let first = self.new_box(boxes);
        let last = self.use_boxes(boxes, vec![first]);
        let object = self.unbox(boxes, &last);
        self.reveal(&object);
        match self.percent(40) {
            true if boxes.is_from_c => {
                self.declare(FREE);
                emit!(self, "call void @free(ptr {object})");
            }
            true => {
                self.declare(RUST_FREE);
                emit!(self, "call void @__rust_dealloc(ptr {object}, i64 {}, i64 8)", boxes.size);
            }
            false => {}
        }
    }

    /// A few statements with these `words`, and one word that is there afterwards.
    fn use_boxes(&mut self, boxes: Boxes, mut words: Vec<Value>) -> Value {
        self.depth += 1;
        for _ in 0..1 + self.below(4) {
            let (word, nests) = (self.pick(&words), self.depth < MAX_DEPTH);
            match self.below(14) {
                0..2 => words.push(self.new_box(boxes)),
                2 => {
                    let (object, ty) = (self.unbox(boxes, &word), self.pick(&[I32, I64, I64]));
                    let place = self.place(&object, ty.size());
                    self.store(&place, ty);
                }
                3 => words.push(self.box_in_box(boxes, &word)),
                4 => {
                    let other = self.pick(&words);
                    let is_same =
                        self.temporary(BOOL, Trust::Defined, format_args!("icmp eq {word:#}, {other}"));
                    self.observe(&is_same);
                }
                5..7 => self.let_out_sometimes(boxes, &word),
                7..9 if nests => words.push(self.choose_box(boxes, &word, &words)),
                9..11 if nests && self.frequency < 20 => words.push(self.carry_box(boxes, &word, &words)),
                11 => self.box_or_immediate(boxes, &word),
                12 if nests => self.statements(),
                _ => {
                    let object = self.unbox(boxes, &word);
                    self.reveal(&object);
                }
            }
        }
        self.depth -= 1;
        if self.percent(60) { words.swap_remove(words.len() - 1) } else { self.pick(&words) }
    }

    fn allocate_box(&mut self, boxes: Boxes) -> Value {
        let size = boxes.size;
        let (declaration, call) = match (boxes.is_from_c, boxes.is_zeroed) {
            (true, false) => (MALLOC, format!("@malloc(i64 {size})")),
            (true, true) => (CALLOC, format!("@calloc(i64 1, i64 {size})")),
            (false, false) => (RUST_ALLOC, format!("@__rust_alloc(i64 {size}, i64 8)")),
            (false, true) => (RUST_ZEROED, format!("@__rust_alloc_zeroed(i64 {size}, i64 8)")),
        };
        self.declare(declaration);
        self.temporary_pointer(format_args!("call align 8 ptr {call}"))
    }

    fn new_box(&mut self, boxes: Boxes) -> Value {
        let address = self.allocate_box(boxes);
        if !boxes.is_zeroed {
            self.initialise(&Object::global(&address.text, boxes.size, Contents::Defined));
        }
        match boxes.tag {
            Tag::Offset(bytes) => {
                self.temporary_pointer(format_args!("getelementptr i8, {address:#}, i64 {bytes}"))
            }
            Tag::Bits(bits) => {
                let number = self.temporary(I64, Trust::Defined, format_args!("ptrtoint {address:#} to i64"));
                let op = self.pick(&["or", "add"]);
                self.temporary(I64, Trust::Defined, format_args!("{op} {number:#}, {bits}"))
            }
        }
    }

    fn unbox(&mut self, boxes: Boxes, word: &Value) -> Object {
        let address = match boxes.tag {
            Tag::Offset(bytes) => {
                self.temporary_pointer(format_args!("getelementptr i8, {word:#}, i64 -{bytes}"))
            }
            Tag::Bits(bits) => {
                let (op, operand) = self.pick(&[("and", !bits), ("sub", bits), ("xor", bits)]);
                let number = self.temporary(I64, Trust::Defined, format_args!("{op} {word:#}, {operand}"));
                self.temporary_pointer(format_args!("inttoptr {number:#} to ptr"))
            }
        };
        Object { lasting: false, ..Object::global(&address.text, boxes.size, Contents::Defined) }
    }

    /// Stores `word` in another object, and loads it again after something else has happened.
    fn box_in_box(&mut self, boxes: Boxes, word: &Value) -> Value {
        let outer = self.allocate_box(boxes);
        emit!(self, "store {word:#}, {outer:#}");
        self.let_out_sometimes(boxes, word);
        self.temporary(word.ty, Trust::Defined, format_args!("load {}, {outer:#}", word.ty))
    }

    fn let_out_sometimes(&mut self, boxes: Boxes, word: &Value) {
        let (condition, end) = (self.operand(BOOL, Trust::Defined), self.block(&[], 0));
        self.guard(&condition, end, &[]);
        let object = self.unbox(boxes, word);
        self.hand_out(&object);
        self.jump(end, &[]);
        self.enter(end);
    }

    /// Goes on in `block`, whose first parameter is a word.
    fn enter_with_box(&mut self, block: Label) -> Vec<Value> {
        let params = self.enter(block);
        self.scope.values.retain(|value| value.text != params[0].text);
        params
    }

    fn choose_box(&mut self, boxes: Boxes, word: &Value, words: &[Value]) -> Value {
        let (condition, join) = (self.operand(BOOL, Trust::Defined), self.block(&[boxes.word()], 0));
        self.guard(&condition, join, std::slice::from_ref(word));
        let other = self.use_boxes(boxes, words.to_vec());
        self.jump(join, &[other]);
        self.enter_with_box(join).swap_remove(0)
    }

    /// A loop that starts with `word`, and may pass on another in each iteration.
    fn carry_box(&mut self, boxes: Boxes, word: &Value, words: &[Value]) -> Value {
        let trips = self.bounded(I32, 4);
        let (exit, header) = (self.block(&[boxes.word()], 0), self.block(&[boxes.word(), I32], 0));
        self.jump(header, &[word.clone(), Value::int(I32, 0)]);
        let params = self.enter_with_box(header);
        let more = self.compare("ult", &params[1], &trips);
        self.guard(&more, exit, &params[..1]);
        self.frequency *= 4;
        let next = self.use_boxes(boxes, [words, &params[..1]].concat());
        self.frequency /= 4;
        let count = self.binary("add nuw", &params[1], &Value::int(I32, 1));
        self.jump(header, &[next, count]);
        self.enter_with_box(exit).swap_remove(0)
    }

    /// A value that is `word` or no object at all, and a test of its tag.
    fn box_or_immediate(&mut self, boxes: Boxes, word: &Value) {
        let (condition, join) = (self.operand(BOOL, Trust::Defined), self.block(&[word.ty], 0));
        self.guard(&condition, join, std::slice::from_ref(word));
        let text = if word.ty == I64 { "8" } else { "null" };
        self.jump(join, &[Value::new(word.ty, Trust::Defined, text)]);
        let (value, end) = (self.enter_with_box(join).swap_remove(0), self.block(&[], 0));
        let is_object = match boxes.tag {
            Tag::Offset(_) => self.temporary(BOOL, Trust::Defined, format_args!("icmp ne {value:#}, null")),
            Tag::Bits(bits) => {
                let tag = self.temporary(I64, Trust::Defined, format_args!("and {value:#}, {bits}"));
                self.temporary(BOOL, Trust::Defined, format_args!("icmp eq {tag:#}, {bits}"))
            }
        };
        self.guard(&is_object, end, &[]);
        let object = self.unbox(boxes, &value);
        self.reveal(&object);
        self.jump(end, &[]);
        self.enter(end);
    }
}
