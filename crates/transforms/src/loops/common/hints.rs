//! Reading and writing the `llvm.loop` hints of a loop, which sit on its latch.

use midge_ir::{
    Attribute, Block, Constant, Function, Int, MetadataOperand, Module, Node, NodeData, SignatureId,
};

use crate::opt_out::OptOut;
use crate::size::Goal;
use smallvec::SmallVec;

/// A transformation that a hint can forbid.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Transformation {
    /// Unrolling, in full or in part, and peeling.
    Unroll,
    /// Unrolling in part when the trip count is known only at run time.
    RuntimeUnroll,
    /// Vectorising.
    Vectorize,
    /// Making a second version of the loop, as unswitching does.
    Version,
    /// Moving code out of the loop.
    Hoist,
}

/// The hints of one loop. Their names are given without the `llvm.loop.` in front.
#[derive(Clone)]
pub struct Hints<'a> {
    module: &'a Module,
    /// That of the loop's function.
    signature: SignatureId,
    properties: SmallVec<[Node; 2]>,
}

impl<'a> Hints<'a> {
    /// The hints of the loop whose back edge leaves `latch`.
    pub fn of(module: &'a Module, function: &Function, latch: Block) -> Self {
        let properties = function.loop_id(latch).map(|id| function.loop_hints[id].properties.clone());
        Self { module, signature: function.signature, properties: properties.unwrap_or_default() }
    }

    /// The number that the hint called `name` gives. One without a number gives 1.
    pub fn get(&self, name: &str) -> Option<u64> {
        self.get_in(b"llvm.loop.", name)
    }

    fn get_in(&self, prefix: &[u8], name: &str) -> Option<u64> {
        self.properties.iter().find_map(|&node| match arguments(self.module, node, prefix, name)? {
            [MetadataOperand::Constant(number), ..] => number.as_int()?.to_u64(),
            _ => Some(1),
        })
    }

    /// Whether the hint called `name` is there and is not zero or false.
    pub fn says(&self, name: &str) -> bool {
        self.get(name).is_some_and(|number| number != 0)
    }

    /// Whether the hints, and the attributes of the function, leave `transformation` open.
    pub fn allow(&self, transformation: Transformation) -> bool {
        let is_forced = |forcing: &[&str]| forcing.iter().any(|name| self.says(name));
        let unless_unforced = |opt_out: OptOut, forcing: &[&str]| {
            !self.says("disable_nonforced") && !opt_out.is_stated(self.module, self.signature)
                || is_forced(forcing)
        };
        match transformation {
            Transformation::Unroll => {
                !self.says("unroll.disable")
                    && self.get("unroll.count") != Some(1)
                    && unless_unforced(OptOut::Unrolling, &["unroll.enable", "unroll.full", "unroll.count"])
            }
            Transformation::RuntimeUnroll => {
                self.allow(Transformation::Unroll) && !self.says("unroll.runtime.disable")
            }
            Transformation::Vectorize => {
                !self.says("isvectorized")
                    && self.get("vectorize.enable") != Some(0)
                    && self.get("vectorize.width") != Some(1)
                    && unless_unforced(OptOut::LoopVectorization, &["vectorize.enable"])
            }
            Transformation::Version => {
                !self.says("unswitch.nontrivial.disable") && !self.says("disable_nonforced")
            }
            Transformation::Hoist => self.get_in(b"llvm.licm.", "disable").is_none(),
        }
    }

    /// Whether they leave it open, and `function` does not ask to be kept small.
    pub(crate) fn allow_growth(&self, function: &Function, transformation: Transformation) -> bool {
        let is_cold = self.module.function_attributes(function.signature).has(Attribute::Cold);
        self.allow(transformation) && !is_cold && Goal::of(self.module, function) == Goal::Speed
    }

    /// Whether the loop, which is in `function`, must end or else have an effect.
    pub fn must_progress(&self, function: &Function) -> bool {
        let attributes = self.module.function_attributes(function.signature);
        attributes.has(Attribute::MustProgress)
            || attributes.has(Attribute::WillReturn)
            || self.says("mustprogress")
    }

    /// Sets the hint called `name` on the loop whose back edge leaves `latch`, which gets a fresh identity.
    pub fn set(module: &Module, function: &mut Function, latch: Block, name: &str, number: Option<u32>) {
        let mut hints = function.loop_id(latch).map(|id| function.loop_hints[id].clone()).unwrap_or_default();
        hints.properties.retain(|node| arguments(module, *node, b"llvm.loop.", name).is_none());
        let name = MetadataOperand::String(format!("llvm.loop.{name}").as_bytes().into());
        let number =
            number.map(|number| MetadataOperand::Constant(Constant::from(Int::new(32, number.into()))));
        let operands = [name].into_iter().chain(number).collect();
        hints.properties.push(module.metadata.intern(NodeData::Tuple { operands, distinct: false }));
        let id = function.loop_hints.push(hints);
        function.set_loop_id(latch, Some(id));
    }

    /// Marks the loop whose back edge leaves `latch` as a vectorised one, or as the tail of one.
    pub(crate) fn mark_vectorized(module: &Module, function: &mut Function, latch: Block) {
        Self::set(module, function, latch, "isvectorized", Some(1));
        Self::set(module, function, latch, "unroll.runtime.disable", None);
    }
}

/// What follows the name in the hint `node`, if that is `prefix` and then `name`.
fn arguments<'a>(module: &'a Module, node: Node, prefix: &[u8], name: &str) -> Option<&'a [MetadataOperand]> {
    let [MetadataOperand::String(own), rest @ ..] = module.metadata.operands(node)? else { return None };
    (own.strip_prefix(prefix)? == name.as_bytes()).then_some(rest)
}
