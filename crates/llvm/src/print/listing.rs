//! A function's text in pieces, for tools that show each instruction beside something else.

use midge_ir::{Block, Function, Module, SecondaryMap, Value};

use super::function::BodyPrinter;
use super::into_string;
use super::names::Names;
use super::printer::Printer;
use crate::lower::LocalNodes;

/// The text of each part of one function, without metadata.
///
/// ```
/// let module = midge_llvm::read(b"define i8 @f(i8 %x) { %y = add i8 %x, 1  ret i8 %y }")?;
/// let function = module.functions().next().unwrap();
/// let listing = midge_llvm::Listing::new(&module, function);
/// let first = function.first_non_phi(function.entry());
/// assert_eq!((&*listing.values[first], &*listing.insts[first]), ("%y", "%y = add i8 %x, 1"));
/// # Ok::<(), midge_llvm::ReadError>(())
/// ```
#[derive(Default)]
pub struct Listing {
    /// How each parameter and result is mentioned.
    pub values: SecondaryMap<Value, String>,
    /// How each block is.
    pub blocks: SecondaryMap<Block, String>,
    /// Each instruction. A switch or an invoke may take several lines.
    pub insts: SecondaryMap<Value, String>,
}

impl Listing {
    /// Lists `function`, which need not be in [`Module::bodies`].
    pub fn new(module: &Module, function: &Function) -> Self {
        let (mut printer, mut names, nodes) = (Printer::new(module), Names::default(), LocalNodes::default());
        names.assign(module, function);
        let mut body = BodyPrinter::new(&mut printer, function, &names, &nodes);
        let take = |body: &mut BodyPrinter| into_string(std::mem::take(&mut body.printer.out));
        let mut listing = Self::default();
        for value in function.values().filter(|&value| names.value(value).is_some()) {
            listing.values[value] = take(body.value(value));
        }
        for block in function.blocks() {
            listing.blocks[block] = take(body.block_name(block));
            body.enter(block);
            for inst in function.insts(block) {
                listing.insts[inst] = take(body.assignment(inst));
            }
        }
        listing
    }
}
